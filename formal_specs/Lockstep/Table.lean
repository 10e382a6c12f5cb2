/-! A ReplacingMergeTree table, and what FINAL shows of it. -/
namespace Lockstep

/-- A row with no value is a tombstone. -/
structure Row where
  key : Nat
  value : Option Nat
  version : Nat
  deriving DecidableEq

/-- Every row ever inserted, newest first. -/
abbrev Table := List Row

namespace Table

/-- A key's row with the highest version; of equals, the one inserted last. -/
def winner : Table → Nat → Option Row
  | [], _ => none
  | r :: older, k =>
    match winner older k with
    | none => if r.key = k then some r else none
    | some w => if r.key = k ∧ w.version ≤ r.version then some r else some w

/-- `SELECT value FROM t FINAL WHERE key = k` -/
def final (t : Table) (k : Nat) : Option Nat := (t.winner k).bind (·.value)

def maxVersion : Table → Nat
  | [] => 0
  | r :: older => max r.version (maxVersion older)

/-- A tombstone at `version` for each row below it that FINAL shows. -/
def tombstones (t : Table) (version : Nat) : List Row :=
  (t.filter fun r => t.winner r.key = some r ∧ r.value ≠ none ∧ r.version < version).map
    fun r => ⟨r.key, none, version⟩

variable {t : Table} {r w : Row} {k v : Nat} {x : Option Nat}

theorem le_maxVersion (h : r ∈ t) : r.version ≤ t.maxVersion := by
  induction t <;> grind [maxVersion]

theorem winner_none (h : t.winner k = none) : ∀ r ∈ t, r.key ≠ k := by
  induction t <;> grind [winner]

theorem winner_some (h : t.winner k = some w) :
    w ∈ t ∧ w.key = k ∧ ∀ r ∈ t, r.key = k → r.version ≤ w.version := by
  induction t generalizing w with
  | nil => simp [winner] at h
  | cons r older ih =>
    cases found : winner older k with
    | none => have := winner_none found; grind [winner]
    | some u => have := ih found; grind [winner]

/-- FINAL shows `x` once some row has reached a version from which on all rows say `x`. -/
theorem final_eq (present : r ∈ t) (key : r.key = k) (reached : v ≤ r.version)
    (agree : ∀ r ∈ t, r.key = k → v ≤ r.version → r.value = x) : t.final k = x := by
  cases found : t.winner k with
  | none => exact absurd key (winner_none found r present)
  | some w => have := winner_some found; grind [final]

theorem final_insert (h : t.final k = x) (agrees : r.key = k → r.value = x) :
    final (r :: t) k = x := by
  grind [final, winner]

theorem of_mem_tombstones (h : r ∈ t.tombstones v) : r.value = none ∧ r.version = v := by
  grind [tombstones]

theorem final_swept (swept : t.tombstones v = [])
    (gone : ∀ r ∈ t, r.key = k → v ≤ r.version → r.value = none) : t.final k = none := by
  simp only [tombstones, List.map_eq_nil_iff, List.filter_eq_nil_iff] at swept
  cases found : t.winner k with
  | none => simp [final, found]
  | some w => have := winner_some found; have := swept w; grind [final]

end Table
end Lockstep
