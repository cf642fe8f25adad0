package refdata

import (
	"cmp"
	"context"
	"slices"

	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// GetSelection returns the codes to which a tenant has limited a set.
func (s *Service) GetSelection(ctx context.Context, tenantID, valueSet string) (Selection, error) {
	var reads store.Reads
	stored := reads.Selection(tenantID, valueSet)
	_, err := s.readTenant(ctx, store.BySetKey(tenantID, valueSet), &reads)
	return stored.Selection, err
}

// SelectCodes limits a set, for the actor's tenant, to the given codes. The
// others leave its lists and searches and fail validation, but still resolve.
func (s *Service) SelectCodes(ctx context.Context, by Actor, valueSet string, codes []string) (Selection, error) {
	if err := rules.CheckSelection(codes); err != nil {
		return Selection{}, err
	}
	return s.saveSelection(ctx, by, valueSet, slices.Compact(slices.Sorted(slices.Values(codes))))
}

// ClearSelection lets the actor's tenant use every code of a set again.
func (s *Service) ClearSelection(ctx context.Context, by Actor, valueSet string) (Selection, error) {
	return s.saveSelection(ctx, by, valueSet, nil)
}

func (s *Service) saveSelection(ctx context.Context, by Actor, key string, codes []string) (saved Selection, err error) {
	var reads store.Reads
	stored := reads.Selection(by.TenantID, key)
	unknown := reads.UnknownCodes(by.TenantID, key, codes)
	lock := store.TenantLock{By: by, Target: store.BySetKey(by.TenantID, key), Reads: &reads}
	err = s.changeTenant(ctx, lock, func(w *store.TenantWrite) (err error) {
		if err := cmp.Or(rules.AdmitSelection(w.Set, *unknown), s.checkVersion(stored.Version), rules.AcceptsCodes(w.Set)); err != nil {
			return err
		}
		saved = stored.Selection
		if !slices.Equal(codes, stored.Codes) {
			saved, err = w.SaveSelection(ctx, *stored, codes)
		}
		return err
	})
	return saved, err
}
