package recipes

import (
	"context"
	"database/sql"
)

// This file has the shape of what sqlc generates for database/sql.

type Payment struct {
	ID     int64 `json:"id"`
	Amount int64 `json:"amount"`
}

type DBTX interface {
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

type Queries struct{ db DBTX }

func New(db DBTX) *Queries { return &Queries{db: db} }

func (q *Queries) WithTx(tx *sql.Tx) *Queries { return &Queries{db: tx} }

func (q *Queries) CreatePayment(ctx context.Context, amount int64) (Payment, error) {
	var p Payment
	err := q.db.QueryRowContext(ctx, "INSERT INTO payments (amount) VALUES ($1) RETURNING id, amount", amount).Scan(&p.ID, &p.Amount)
	return p, err
}
