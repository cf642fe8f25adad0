package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/store"
)

// DiscardImport drops the list of an import that was never committed, so that nobody
// can commit it. Its summary stays, with the status [ImportDiscarded].
func (s *Service) DiscardImport(ctx context.Context, by Actor, ref ImportRef) (Import, error) {
	var reads store.Reads
	i := reads.Import(s.importKey(ref.ValueSet), ref.ID)
	err := s.lockImports(ctx, by, ref.ValueSet, &reads, func(w importWrite) error {
		if err := requireImport(i, w.Set, ref); err != nil {
			return err
		}
		if i.Status != ImportValidated && i.Status != ImportRejected {
			return refuse.With(ErrInvalidStatus, "import %s is %s; only one that was never committed can be discarded", i.ID, i.Status)
		}
		return w.SaveDiscard(ctx, i)
	})
	return i.Import, err
}
