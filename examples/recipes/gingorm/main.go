// This service takes each payment once, through retries and crashes.
package main

import (
	"context"
	"database/sql"
	"log"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/ginidem"
	"github.com/acuan/acuan/idempotency/sqlstore"
)

type Payment struct {
	ID     int64 `json:"id"`
	Amount int64 `json:"amount" binding:"gt=0"`
}

func main() {
	pool, err := sql.Open("pgx", os.Getenv("DATABASE_URL")) // GORM's driver registers "pgx"
	must(err)
	must(sqlstore.Migrate(context.Background(), pool))
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: pool}))
	must(err)
	must(db.AutoMigrate(&Payment{}))

	store, err := sqlstore.New(pool, sqlstore.Config{})
	must(err)
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{
		Scope: func(r *http.Request) string { return ginidem.Context(r).GetString(gin.AuthUserKey) },
	})
	must(err)

	router := gin.Default()
	router.Use(gin.BasicAuth(gin.Accounts{"ana": os.Getenv("PASSWORD")})) // your authentication
	router.POST("/payments", ginidem.Require(engine), func(c *gin.Context) {
		var payment Payment
		if err := c.ShouldBindJSON(&payment); err != nil {
			c.JSON(http.StatusBadRequest, gin.H{"error": err.Error()})
			return
		}
		if err := inTx(c.Request.Context(), db).Create(&payment).Error; err != nil {
			_ = c.Error(err) // rolls back
			return
		}
		c.JSON(http.StatusCreated, payment) // commits, with the record
	})
	must(router.Run(os.Getenv("ADDRESS")))
}

// inTx returns db inside the request's transaction, if the request has one.
func inTx(ctx context.Context, db *gorm.DB) *gorm.DB {
	session := db.WithContext(ctx)
	if tx, ok := sqlstore.Tx(ctx); ok {
		session.Statement.ConnPool = tx
	}
	return session
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
