package inventory

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/lock"
)

// namespace keeps tenants apart, and record locks apart from resource locks.
// The key builder never gives two lists one name, and any tenant id fits.
func namespace(kind string, r *request) string {
	return idempotency.BuildDeterministicKey("mini-inventory", kind, r.tenant)
}

func (t *table) lockKey(recordID string) string { return lock.JoinKey(t.resource, recordID) }

// lockRecords makes writers of a record queue without holding a connection. The
// row's own lock still orders them if a lease is lost, so no fence is needed here.
// release is never nil.
func (s *service) lockRecords(r *request, records []string) (release func(), err error) {
	if s.Locker == nil || len(records) == 0 {
		return func() {}, nil
	}
	acquire := s.Locker.Acquire
	if s.LockWait == 0 {
		acquire = s.Locker.TryAcquire
	}
	lease, err := acquire(r.Context(), lock.Request{Namespace: namespace("record", r), Keys: records, TTL: s.LockTTL, MaxWait: s.LockWait})
	if errors.Is(err, lock.ErrNotAcquired) {
		busy := refuse(http.StatusConflict, "Record is busy", "Another request is changing this record; try again")
		busy.retry = true
		err = busy
	}
	if err != nil {
		return func() {}, err
	}
	return func() {
		if err := lease.Release(); err != nil { // the outcome stands, and the lock runs out
			s.Logger.WarnContext(r.Context(), "mini-inventory: releasing a record lock failed", "error", err)
		}
	}, nil
}

type (
	lockName struct {
		Key   text `json:"key" validate:"required,max=100"`
		Value text `json:"value" validate:"required,max=255"`
	}
	lockTarget struct {
		Resource text       `json:"resource" validate:"required,max=100"`
		Names    []lockName `json:"lock_keys" validate:"required,min=1,max=100,unique,dive"`
	}
	acquireBody struct {
		lockTarget
		TTL   int32 `json:"ttl" validate:"min=1"`
		Owner text  `json:"owner" validate:"required,max=255"`
	}
	releaseBody struct {
		lockTarget
		Token text `json:"lock_token" validate:"required"`
	}
)

func (t lockTarget) keys() []string {
	keys := make([]string, len(t.Names))
	for i, name := range t.Names {
		keys[i] = lock.JoinKey(string(t.Resource), string(name.Key), string(name.Value))
	}
	return keys
}

func (s *service) acquireLock(r *request) (object, error) {
	in, err := parse[acquireBody](r)
	if err != nil {
		return nil, err
	}
	keys := in.keys()
	ttl := time.Duration(in.TTL) * time.Second
	if ttl > s.MaxLockTTL {
		problem := fmt.Sprintf("exceeds maximum of %d seconds", seconds(s.MaxLockTTL))
		return nil, retitle(invalid("ttl", "%s", problem), "Validation failed", "ttl "+problem)
	}
	lease, err := s.Locker.TryAcquire(r.Context(), lock.Request{
		Namespace: namespace("resource", r), Keys: keys, Owner: string(in.Owner), TTL: ttl, NoRenew: true,
	})
	if held, ok := errors.AsType[*lock.HeldError](err); ok {
		return nil, &refusal{status: http.StatusConflict, retry: true, Title: "Resource lock conflict", Data: object{
			"conflicting_key": in.Names[slices.Index(keys, held.Key)], "locked_by": held.Owner, "ttl_remaining": seconds(held.Remaining),
		}}
	}
	if err != nil {
		return nil, err
	}
	locked := make([]object, len(keys))
	for i, name := range in.Names {
		locked[i] = object{"key": name.Key, "value": name.Value, "lock_key": keys[i]}
	}
	return object{"success": true, "data": object{
		"lock_token": lease.Detach().Token, "resource": in.Resource, "locked_keys": locked,
		"ttl": in.TTL, "owner": in.Owner, "acquired_at": now(),
	}}, nil
}

func (s *service) releaseLock(r *request) (object, error) {
	in, err := parse[releaseBody](r)
	if err != nil {
		return nil, err
	}
	released, err := s.Locker.Release(r.Context(), lock.Hold{Namespace: namespace("resource", r), Keys: in.keys(), Token: string(in.Token)})
	if err != nil && !errors.Is(err, lock.ErrNotHeld) { // a wrong or expired token only lowers the count
		return nil, err
	}
	return object{"success": true, "data": object{"resource": in.Resource, "released_keys": released, "total_keys": len(in.Names)}}, nil
}

func (s *service) lockStatus(r *request) (object, error) {
	in, err := parse[lockTarget](r)
	if err != nil {
		return nil, err
	}
	statuses, err := s.Locker.Status(r.Context(), namespace("resource", r), in.keys()...)
	if err != nil {
		return nil, err
	}
	keys := make([]object, len(statuses))
	for i, status := range statuses {
		keys[i] = object{"key": in.Names[i].Key, "value": in.Names[i].Value, "locked": status.Held, "owner": nil, "ttl_remaining": nil}
		if status.Held {
			keys[i]["owner"] = status.Owner
			keys[i]["ttl_remaining"] = seconds(status.Remaining)
		}
	}
	return object{"success": true, "data": object{"resource": in.Resource, "keys": keys}}, nil
}

func seconds(d time.Duration) int { return int(math.Ceil(d.Seconds())) }
