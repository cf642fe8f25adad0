package idempotency

import "errors"

// A run ends with exactly one call of commit, commitFailure, spendKey, rollBack or release.

// commit records the result of a success. An empty result stands for one that could not be kept.
// It returns a refusal only if the work's effect was, or may have been, undone.
func (r *run) commit(result []byte) *Error {
	r.finish()
	defer r.end()
	if !r.record(result) {
		if r.isKept() {
			r.recordAlone(noResponseRecord) // finds the record instead, if the commit did go through
		}
		return r.engine.refused(&r.call, newError(Unavailable, r.storeErr))
	}
	r.runAfterCommit()
	if r.storeErr != nil {
		r.engine.observe(&r.call, Unprotected, r.storeErr)
	} else {
		r.engine.observe(&r.call, Executed, nil)
	}
	return nil
}

// commitFailure records a failure that is kept. Often the failure is that of a statement,
// so that the transaction cannot commit. The answer is then recorded without it.
func (r *run) commitFailure(result []byte) *Error {
	r.finish()
	defer r.end()
	if r.record(result) {
		r.runAfterCommit()
	} else if !r.recordAlone(result) {
		return r.engine.refused(&r.call, newError(Unavailable, r.storeErr))
	}
	r.engine.observe(&r.call, Failed, r.storeErr)
	return nil
}

// spendKey undoes what can be undone, and records the result so that the work does not run again.
func (r *run) spendKey(outcome Outcome, result []byte) {
	r.finish()
	defer r.end()
	if r.transactional {
		r.releaseClaim()
		r.recordAlone(result)
	} else {
		r.record(result)
	}
	r.engine.observe(&r.call, outcome, r.storeErr)
}

// rollBack frees the key after a failure.
func (r *run) rollBack() { r.release(Failed) }

func (r *run) release(outcome Outcome) {
	r.finish()
	defer r.end()
	r.releaseClaim()
	r.engine.observe(&r.call, outcome, r.storeErr)
}

// record completes the claim, and reports whether the work's effect stands. Without a
// transaction it always does, and an error would only invite the retry that repeats it.
func (r *run) record(result []byte) bool {
	if r.claim == nil {
		return true
	}
	r.storeErr = r.claim.Complete(r.detached, result)
	if r.storeErr != nil {
		r.engine.config.Logger.ErrorContext(r.detached, "idempotency: recording a result failed", "error", r.storeErr)
	}
	return r.storeErr == nil || !r.transactional
}

// recordAlone claims the key again after a rollback, and reports whether it could record the result.
func (r *run) recordAlone(result []byte) bool {
	answer, err := r.engine.store.Claim(r.detached, r.engine.attempt(&r.call))
	if err == nil && answer.State == StateAcquired {
		err = answer.Claim.Complete(r.detached, result)
	}
	if err == nil && answer.State == StateInFlight {
		err = errors.New("a duplicate has taken the key, and runs the work again")
	}
	if err != nil {
		r.engine.config.Logger.ErrorContext(r.detached, "idempotency: recording a kept answer failed", "error", err)
	}
	return err == nil && answer.State == StateAcquired
}

func (r *run) releaseClaim() {
	if r.claim == nil {
		return
	}
	r.storeErr = r.claim.Release(r.detached)
	if r.storeErr != nil {
		r.engine.config.Logger.WarnContext(r.detached, "idempotency: releasing a key failed", "error", r.storeErr)
	}
}

func (r *run) runAfterCommit() {
	if len(r.afterCommit) == 0 {
		return
	}
	defer r.engine.committed(r).Stop()
	for _, fn := range r.afterCommit {
		fn(r.detached)
	}
}

// finish stops the renewals, and closes the run to Keep and AfterCommit.
func (r *run) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.renewal != nil {
		r.renewal.Stop()
	}
}

// end cancels the work's context, and wakes the duplicates that wait on this engine.
func (r *run) end() {
	r.cancel(nil)
	if r.stopDeadline != nil {
		r.stopDeadline()
	}
	r.engine.forget(r)
}
