import Lockstep.Theorems

/-! Each rule is needed: without it, a short run catches up with a wrong replica. All runs concern key 0. -/
namespace Lockstep

private theorem diverges {rules : Rules} {first : State} (actions : List Action)
    (wrong : (run rules first actions).any (fun s => s.caughtUp && s.table.final 0 != s.log.value 0) := by decide) :
    ¬ Converges rules first := by
  intro converges
  have := converges actions
  cases found : run rules first actions <;> grind

private def put (value : Nat) : Change := { key := 0, value := some value }

/-- The oldest pending write lands and is acknowledged. -/
private def flush : List Action := [.land 0, .acknowledge 0]

/-- 1. Two changes share a version, and the older one lands last. -/
theorem needs_strictly_rising_versions :
    let log := [put 2, put 1]
    Table.final (versioned (fun _ => 7) log).reverse 0 ≠ Log.value log 0 := by decide

/-- 2. The clock steps back over a restart, and a new change loses to an old one. -/
theorem needs_ceiling :
    let rules := { restartAtCeiling := false }
    ¬ Converges rules (start rules [] 0 [] .idle) :=
  diverges ([.commit (put 1), .deliver 9] ++ flush ++ [.checkpoint 1, .crash, .commit (put 2), .deliver 5] ++ flush)

/-- 2. The checkpoint passes a write that the crash then loses. -/
theorem needs_acknowledgement :
    let rules := { checkpointAfterAck := false }
    ¬ Converges rules (start rules [] 0 [] .idle) :=
  diverges [.commit (put 1), .deliver 0, .checkpoint 1, .crash]

/-- 3. A change is streamed after a range is read but before it gets its version, and loses to the stale row. -/
theorem needs_version_before_read :
    let rules := { versionBeforeRead := false }
    ¬ Converges rules (start rules [put 1] 1 [] .requested) :=
  diverges ([.begin 0 [], .commit (put 2), .deliver 0] ++ flush ++ [.read 0 1] ++ flush ++ [.finish 0, .complete])

/-- 3. The stream has passed the backfill's cause but the checkpoint has not, and a replayed change undoes the copy. -/
theorem needs_checkpoint_past_cause :
    let rules := { backfillAfterCause := false }
    ¬ Converges rules (start rules [] 0 [] .requested) :=
  diverges ([.commit (put 1), .commit { put 2 with streamed := false }, .request 2, .deliver 0, .deliver 0] ++ flush ++
    [.begin 0 [], .read 0 2] ++ flush ++ [.finish 0, .complete, .crash, .deliver 0, .deliver 0] ++ flush)

/-- 3. The replica keeps a row that the source does not have. -/
theorem needs_sweep :
    let rules := { sweepBeforeComplete := false }
    ¬ Converges rules (start rules [] 0 [⟨0, some 1, 1⟩] .requested) :=
  diverges [.begin 0 [], .read 0 0, .finish 0, .complete]

/-- 4. The other replicator's versions are above the clock's, and its row is never replaced. -/
theorem needs_floor :
    let rules := { raiseAboveAdopted := false }
    ¬ Converges rules (start rules [put 1] 1 [⟨0, some 1, 2 ^ 62⟩] .idle) :=
  diverges ([.commit (put 2), .deliver 1800000000000] ++ flush)

end Lockstep
