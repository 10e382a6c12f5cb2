/-! The source: one table, as the log of all changes ever made to it. -/
namespace Lockstep

/-- Sets a key to a value, or deletes it. -/
structure Change where
  key : Nat
  value : Option Nat
  /-- False where the stream carries no row: a cascade, a purged log, a load before the first start. -/
  streamed : Bool := true

/-- Newest change first. Position `n` lies just after the `n`th oldest change. -/
abbrev Log := List Change

namespace Log

/-- What a reader of the source sees now. -/
def value : Log → Nat → Option Nat
  | [], _ => none
  | c :: older, k => if c.key = k then c.value else value older k

/-- What a reader saw at position `n`. -/
def valueAt : Log → Nat → Nat → Option Nat
  | [], _, _ => none
  | c :: older, n, k => if c.key = k ∧ older.length < n then c.value else valueAt older n k

/-- The change that follows position `n`. -/
def after : Log → Nat → Option Change
  | [], _ => none
  | c :: older, n => if older.length = n then some c else after older n

/-- The position of a key's last change, or 0. -/
def lastChange : Log → Nat → Nat
  | [], _ => 0
  | c :: older, k => if c.key = k then older.length + 1 else lastChange older k

variable {log : Log} {c : Change} {k n x : Nat}

theorem lastChange_le (log : Log) (k : Nat) : log.lastChange k ≤ log.length := by
  induction log <;> grind [lastChange]

theorem valueAt_eq_value (h : log.lastChange k ≤ n) : log.valueAt n k = log.value k := by
  induction log <;> grind [lastChange, valueAt, value]

theorem key_of_value (h : log.value k = some x) : ∃ c ∈ log, c.key = k := by
  induction log <;> grind [value]

theorem after_lt (h : log.after n = some c) : n < log.length := by
  induction log <;> grind [after]

theorem after_lt_lastChange (h : log.after n = some c) : n < log.lastChange c.key := by
  induction log <;> grind [after, lastChange, → after_lt]

theorem after_last (h : log.after n = some c) (last : log.lastChange k = n + 1) :
    c.key = k ∧ log.value k = c.value := by
  induction log with
  | nil => simp [after] at h
  | cons _ older ih => grind [after, lastChange, value, lastChange_le older k]

end Log
end Lockstep
