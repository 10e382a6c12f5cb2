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
    Table.final (stamp (fun _ => 7) log).reverse 0 ≠ Log.value log 0 := by decide

/-- 2. The clock steps back over a restart, and a new change loses to an old one. -/
theorem needs_ceiling :
    let rules := { restartAtCeiling := false }
    ¬ Converges rules (start rules [] 0 [] .clear) :=
  diverges ([.commit (put 1), .deliver 9] ++ flush ++ [.checkpoint 1, .crash, .commit (put 2), .deliver 5] ++ flush)

/-- 2. The checkpoint passes a write that the crash then loses. -/
theorem needs_acknowledgement :
    let rules := { checkpointAfterAck := false }
    ¬ Converges rules (start rules [] 0 [] .clear) :=
  diverges [.commit (put 1), .deliver 0, .checkpoint 1, .crash]

/-- 3. A change is streamed between a read and the drawing of its version, and loses to the stale row. -/
theorem needs_version_before_read :
    let rules := { versionBeforeRead := false }
    ¬ Converges rules (start rules [put 1] 1 [] .owed) :=
  diverges ([.draw 0 [], .commit (put 2), .deliver 0] ++ flush ++ [.read 0 1] ++ flush ++ [.finish 0, .settle])

/-- 3. The stream has passed the debt's cause but the checkpoint has not, and a replayed change undoes the copy. -/
theorem needs_checkpoint_past_cause :
    let rules := { payAfterCause := false }
    ¬ Converges rules (start rules [] 0 [] .owed) :=
  diverges ([.commit (put 1), .commit { put 2 with streamed := false }, .owe 2, .deliver 0, .deliver 0] ++ flush ++
    [.draw 0 [], .read 0 2] ++ flush ++ [.finish 0, .settle, .crash, .deliver 0, .deliver 0] ++ flush)

/-- 3. The replica keeps a row that the source does not have. -/
theorem needs_sweep :
    let rules := { sweepBeforeSettling := false }
    ¬ Converges rules (start rules [] 0 [⟨0, some 1, 1⟩] .owed) :=
  diverges [.draw 0 [], .read 0 0, .finish 0, .settle]

/-- 4. The other replicator's versions are above the clock's, and its row never gives way. -/
theorem needs_floor :
    let rules := { raiseAboveAdopted := false }
    ¬ Converges rules (start rules [put 1] 1 [⟨0, some 1, 2 ^ 62⟩] .clear) :=
  diverges ([.commit (put 2), .deliver 1800000000000] ++ flush)

end Lockstep
