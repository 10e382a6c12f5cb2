import Lockstep.Pipeline

/-! What holds in every state that the engine can reach, and why that is enough. -/
namespace Lockstep

/-- The row is in the table, or may yet get there. -/
def State.has (s : State) (r : Row) : Prop := r ∈ s.table ∨ ∃ w ∈ s.pending, w.row = r

/-- This process and every later one assign only higher versions. -/
def State.spent (s : State) (version : Nat) : Prop :=
  version ≤ s.sequencer.last ∧ version ≤ s.sequencer.ceiling

/-- The key's rows from this version on all hold what the source holds now. -/
def State.rightFrom (s : State) (k version : Nat) : Prop :=
  ∀ r, s.has r → r.key = k → version ≤ r.version → r.value = s.log.value k

/-- The key's last change was sent at this version, and has landed or holds the checkpoint back. -/
def State.streamed (s : State) (k version : Nat) : Prop :=
  s.rightFrom k version ∧
    (⟨k, s.log.value k, version⟩ ∈ s.table ∨
      ⟨⟨k, s.log.value k, version⟩, some (s.log.lastChange k)⟩ ∈ s.pending)

/-- FINAL shows the source's value for the key, and every pending write agrees. -/
def State.atRest (s : State) (k : Nat) : Prop :=
  s.table.final k = s.log.value k ∧ ∀ w ∈ s.pending, w.row.key = k → w.row.value = s.log.value k

/-- The key has not changed since the backfill started, so each read finds its present value. -/
structure State.copied (s : State) (p : Progress) (k : Nat) : Prop where
  unchanged : s.log.lastChange k ≤ p.delivered
  right : s.rightFrom k (p.sweepVersion + 1)
  swept : ∀ r, s.has r → r.version = p.sweepVersion → r.value = none
  sent : rangeOf p.bounds k ∈ s.reading → s.log.value k ≠ none → s.has ⟨k, s.log.value k, p.rowVersion⟩
  landed : rangeOf p.bounds k ∉ p.unfinished → s.log.value k ≠ none → ⟨k, s.log.value k, p.rowVersion⟩ ∈ s.table

/-- Positions and versions are in order. -/
structure Ordered (s : State) : Prop where
  positions : s.checkpoint ≤ s.cursor ∧ s.cursor ≤ s.log.length
  held : ∀ w ∈ s.pending, ∀ n, w.position = some n → s.checkpoint < n
  versions : ∀ r, s.has r → s.spent r.version
  cause : s.backfill ≠ .requested → s.cause ≤ s.checkpoint
  progress : ∀ p, s.backfill = .running p →
    p.sweepVersion < p.rowVersion ∧ s.spent p.rowVersion ∧ p.delivered ≤ s.log.length

/-- The reason why a key will converge. None is needed yet for a key with an undelivered change, or while a requested
backfill has not started. -/
def State.accounted (s : State) (k : Nat) : Prop :=
  s.log.lastChange k ≤ s.cursor →
    match s.backfill with
    | .idle => (∃ v, s.streamed k v) ∨ s.atRest k
    | .requested => True
    | .running p => (∃ v, p.rowVersion < v ∧ s.streamed k v) ∨ s.copied p k

structure Invariant (s : State) : Prop where
  ordered : Ordered s
  accounted : ∀ k, s.accounted k

theorem Invariant.equal {s : State} (inv : Invariant s) (caughtUp : s.caughtUp) (k : Nat) :
    s.table.final k = s.log.value k := by
  obtain ⟨atEnd, quiet, idle⟩ : s.cursor = s.log.length ∧ s.pending = [] ∧ s.backfill = .idle := by
    grind [State.caughtUp]
  have reason := inv.accounted k (atEnd ▸ s.log.lastChange_le k)
  rw [idle] at reason
  obtain ⟨v, right, landed | pending⟩ | rest := reason
  · exact Table.final_eq landed rfl (Nat.le_refl v) fun r present => right r (.inl present)
  · simp [quiet] at pending
  · exact rest.1

theorem Invariant.start {log : Log} {position : Nat} {table : Table} {backfill : Backfill}
    (within : position ≤ log.length)
    (sound : backfill = .requested ∨
      backfill = .idle ∧ ∀ k, log.lastChange k ≤ position → table.final k = log.value k) :
    Invariant (start {} log position table backfill) := by
  refine ⟨?_, fun k => ?_⟩
  · have := (Sequencer.startAt 0).raiseAbove_covers table.maxVersion
    constructor <;> grind [Lockstep.start, State.has, State.spent, → Table.le_maxVersion]
  · grind [Lockstep.start, State.accounted, State.atRest]

end Lockstep
