/-! The model of the engine's `VersionSequencer`. -/
namespace Lockstep

structure Sequencer where
  /-- The version assigned last. Lost in a crash. -/
  last : Nat
  /-- Saved before any version above it is assigned. -/
  ceiling : Nat

namespace Sequencer

/-- How far ahead of the last version a new ceiling is set. No proof depends on this value. -/
def headroom : Nat := 60000000000

def startAt (floor : Nat) : Sequencer := ⟨floor, floor⟩

def raiseAbove (q : Sequencer) (version : Nat) : Sequencer :=
  ⟨max q.last version, if q.ceiling < version then version + headroom else q.ceiling⟩

/-- Assigns the next version, which is the result's `last`. -/
def next (q : Sequencer) (clockMillis : Nat) : Sequencer := q.raiseAbove (max (q.last + 1) (clockMillis * 1000000))

theorem raiseAbove_covers (q : Sequencer) (version : Nat) :
    version ≤ (q.raiseAbove version).last ∧ version ≤ (q.raiseAbove version).ceiling := by
  grind [raiseAbove]

theorem next_rises (q : Sequencer) (clock : Nat) :
    q.last < (q.next clock).last ∧ (q.next clock).last ≤ (q.next clock).ceiling ∧
      q.ceiling ≤ (q.next clock).ceiling := by
  grind [next, raiseAbove]

end Sequencer
end Lockstep
