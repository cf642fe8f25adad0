package idempotency

// A run ends with exactly one call of commit, commitFailure, spendKey, endUnanswered or rollBack.

// commit records the result of a success. An empty result stands for one that could not be kept.
// It returns a refusal only if the work's effect was, or may have been, undone.
func (r *run) commit(result []byte) *Error {
	r.finish()
	defer r.end()
	if !r.record(result) {
		if r.isKept() {
			r.spendAlone()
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

// spendKey undoes what can be undone, and keeps work that gave no answer from running again.
func (r *run) spendKey(outcome Outcome) {
	r.finish()
	defer r.end()
	if r.transactional {
		r.releaseClaim()
		r.spendAlone()
	} else {
		r.record(noResponseRecord)
	}
	r.engine.observe(&r.call, outcome, r.storeErr)
}

// endUnanswered ends work whose answer is unknown. Its key is free only if its effect is undone.
func (r *run) endUnanswered(outcome Outcome) {
	r.finish() // so that work that still runs cannot call Keep after the check
	if r.transactional && !r.isKept() {
		r.release(outcome)
	} else {
		r.spendKey(outcome)
	}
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

// spendAlone spends the key after a rollback. Keep may have done so, but the TTL is to count from now.
func (r *run) spendAlone() { r.recordAlone(noResponseRecord) }

// recordAlone records a result after a rollback, and reports whether it could.
func (r *run) recordAlone(result []byte) bool {
	var err error
	if spender := r.spender(); spender != nil {
		err = spender.Spend(r.detached, result)
	} else {
		err = r.claimAgain(result)
	}
	if err != nil {
		r.engine.config.Logger.ErrorContext(r.detached, "idempotency: recording a kept answer failed", "error", err)
	}
	return err == nil
}

// claimAgain is the most that can be done in a transactional store of the host's own.
func (r *run) claimAgain(result []byte) error {
	answer, err := r.engine.store.Claim(r.detached, r.engine.attempt(&r.call))
	if err != nil {
		return err
	}
	if answer.State != StateAcquired {
		return ErrClaimLost
	}
	return answer.Claim.Complete(r.detached, result)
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
