import Lockstep.Log
import Lockstep.Sequencer
import Lockstep.Table

/-! The pipeline as a state machine. The source, the clock, the network and crashes are its adversary: they choose
the actions and their order. -/
namespace Lockstep

/-- The rules that the engine follows. A counterexample switches one rule off. -/
structure Rules where
  restartAtCeiling := true
  checkpointAfterAck := true
  backfillAfterCause := true
  versionBeforeRead := true
  sweepBeforeComplete := true
  raiseAboveAdopted := true

/-- A row that is sent and not yet acknowledged. -/
structure Write where
  row : Row
  /-- The log position of its change. A copied row has none. -/
  position : Option Nat
  deriving DecidableEq

/-- The progress of a running backfill. All of it is saved. -/
structure Progress where
  sweepVersion : Nat
  rowVersion : Nat
  /-- The stream's position when the backfill started. Every read sees at least this much. -/
  delivered : Nat
  /-- The keys that split the table into ranges, which are numbered from 0. -/
  bounds : List Nat
  unfinished : List Nat

def rangeOf (bounds : List Nat) (key : Nat) : Nat := bounds.countP (· < key)

/-- What a read of one range finds at position `moment`. -/
def copyRows (log : Log) (bounds : List Nat) (range moment version : Nat) : List Write :=
  ((log.map (·.key)).eraseDups.filter fun k => rangeOf bounds k = range ∧ log.valueAt moment k ≠ none).map
    fun k => ⟨⟨k, log.valueAt moment k, version⟩, none⟩

inductive Backfill where
  | idle
  | requested
  | running (progress : Progress)

structure State where
  log : Log
  table : Table
  sequencer : Sequencer
  checkpoint : Nat
  backfill : Backfill
  /-- The position of the latest event that made a backfill necessary. Saved. -/
  cause : Nat
  /-- How far the stream has been delivered. This and the fields below are lost in a crash. -/
  cursor : Nat
  pending : List Write
  /-- The ranges read for the running backfill since the last start. -/
  reading : List Nat

inductive Action where
  /-- The source commits a change. -/
  | commit (change : Change)
  /-- The stream delivers the next change, which is given a version and sent. -/
  | deliver (clock : Nat)
  /-- ClickHouse applies a pending write, perhaps not for the first time. -/
  | land (index : Nat)
  | acknowledge (index : Nat)
  | checkpoint (position : Nat)
  /-- The process dies and starts again. -/
  | crash
  /-- A backfill is requested and saved, perhaps ahead of the stream. It supersedes a running one. -/
  | request (cause : Nat)
  /-- A requested backfill starts: it takes its sweep version and its row version. -/
  | begin (clock : Nat) (bounds : List Nat)
  /-- A range, as the source had it at position `moment`, is sent. -/
  | read (range moment : Nat)
  /-- A range is saved as done. -/
  | finish (range : Nat)
  /-- The sweep writes some of its tombstones: a crash may cut it short. -/
  | sweep (count : Nat)
  /-- The backfill is saved as complete. -/
  | complete

/-- The first start, at `position`, on a table that may hold another replicator's rows. -/
def start (rules : Rules) (log : Log) (position : Nat) (table : Table) (backfill : Backfill) : State :=
  { log, table, backfill,
    sequencer := (Sequencer.startAt 0).raiseAbove (if rules.raiseAboveAdopted then table.maxVersion else 0),
    checkpoint := position, cause := position, cursor := position, pending := [], reading := [] }

/-- All ranges are done, and every pending write is newer than the backfill's rows. -/
abbrev State.drained (s : State) (p : Progress) : Prop :=
  p.unfinished = [] ∧ ∀ w ∈ s.pending, p.rowVersion < w.row.version

def provided (condition : Prop) [Decidable condition] (next : State) : Option State :=
  if condition then some next else none

/-- The state after an action, or none where the engine would not take it. -/
def step (rules : Rules) (s : State) (action : Action) : Option State :=
  match action, s.backfill with
  | .commit change, _ => some { s with log := change :: s.log }
  | .deliver clock, _ => (s.log.after s.cursor).bind fun change =>
    let cursor := s.cursor + 1
    let sequencer := s.sequencer.next clock
    let write := ⟨⟨change.key, change.value, sequencer.last⟩, some cursor⟩
    if change.streamed then some { s with cursor, sequencer, pending := s.pending ++ [write] }
    else provided (cursor ≤ s.cause) { s with cursor }
  | .land index, _ => s.pending[index]?.bind fun w => some { s with table := w.row :: s.table }
  | .acknowledge index, _ => s.pending[index]?.bind fun w =>
    provided (w.row ∈ s.table) { s with pending := s.pending.filter (· ≠ w) }
  | .checkpoint position, _ =>
    provided (s.checkpoint ≤ position ∧ position ≤ s.cursor ∧
        (rules.checkpointAfterAck → ∀ w ∈ s.pending, ∀ n ∈ w.position, position < n))
      { s with checkpoint := position }
  | .crash, _ =>
    some { s with sequencer := .startAt (if rules.restartAtCeiling then s.sequencer.ceiling else 0),
                  cursor := s.checkpoint, pending := [], reading := [] }
  | .request cause, _ => provided (cause ≤ s.log.length) { s with backfill := .requested, cause := max s.cause cause }
  | .begin clock bounds, .requested =>
    let first := s.sequencer.next clock
    let sequencer := first.next clock
    let progress := ⟨first.last, sequencer.last, s.cursor, bounds, List.range (bounds.length + 1)⟩
    provided (rules.backfillAfterCause → s.cause ≤ s.checkpoint)
      { s with sequencer, backfill := .running progress, reading := [] }
  | .read range moment, .running p =>
    let sequencer := if rules.versionBeforeRead then s.sequencer else s.sequencer.next 0
    let version := if rules.versionBeforeRead then p.rowVersion else sequencer.last
    provided (p.delivered ≤ moment ∧ moment ≤ s.log.length)
      { s with sequencer, reading := range :: s.reading,
               pending := s.pending ++ copyRows s.log p.bounds range moment version }
  | .finish range, .running p =>
    provided (range ∈ s.reading ∧
        ∀ w ∈ s.pending, w.row.version = p.rowVersion → rangeOf p.bounds w.row.key ≠ range)
      { s with backfill := .running { p with unfinished := p.unfinished.filter (· ≠ range) } }
  | .sweep count, .running p =>
    provided (s.drained p) { s with table := (s.table.tombstones p.sweepVersion).take count ++ s.table }
  | .complete, .running p =>
    provided (s.drained p ∧ (rules.sweepBeforeComplete → s.table.tombstones p.sweepVersion = []))
      { s with backfill := .idle }
  | _, _ => none

def run (rules : Rules) (s : State) (actions : List Action) : Option State := actions.foldlM (step rules) s

/-- Everything is delivered and acknowledged, and no backfill is pending. -/
def State.caughtUp (s : State) : Bool := s.cursor = s.log.length && s.pending.isEmpty && s.backfill matches .idle

/-- Whatever happens from `first` on, FINAL equals the source whenever the pipeline has caught up. -/
def Converges (rules : Rules) (first : State) : Prop :=
  ∀ actions s, run rules first actions = some s → s.caughtUp → ∀ k, s.table.final k = s.log.value k

end Lockstep
