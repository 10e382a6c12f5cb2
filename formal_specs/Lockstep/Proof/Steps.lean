import Lockstep.Proof.Invariant

/-! Every action keeps the invariant. -/
namespace Lockstep

variable {s t : State}

-- Unfolding it would count to its large constants in unary.
attribute [local irreducible] Sequencer.next

@[local simp] theorem provided_eq {condition : Prop} [Decidable condition] :
    provided condition s = some t ↔ condition ∧ s = t := by
  grind [provided]

theorem mem_copyRows {log : Log} {bounds : List Nat} {range moment version : Nat} {w : Write} :
    w ∈ copyRows log bounds range moment version ↔
      ∃ c ∈ log, rangeOf bounds c.key = range ∧ log.valueAt moment c.key ≠ none ∧
        w = ⟨⟨c.key, log.valueAt moment c.key, version⟩, none⟩ := by
  simp only [copyRows, List.mem_map, List.mem_filter, List.mem_eraseDups]
  grind

theorem State.copied_iff {p : Progress} {k : Nat} : s.copied p k ↔
    s.log.lastChange k ≤ p.delivered ∧ s.rightFrom k (p.sweepVersion + 1) ∧
    (∀ r, s.has r → r.version = p.sweepVersion → r.value = none) ∧
    (rangeOf p.bounds k ∈ s.reading → s.log.value k ≠ none → s.has ⟨k, s.log.value k, p.rowVersion⟩) ∧
    (rangeOf p.bounds k ∉ p.unfinished → s.log.value k ≠ none → ⟨k, s.log.value k, p.rowVersion⟩ ∈ s.table) :=
  ⟨fun ⟨a, b, c, d, e⟩ => ⟨a, b, c, d, e⟩, fun ⟨a, b, c, d, e⟩ => ⟨a, b, c, d, e⟩⟩

/-- An action that leaves the backfill alone only has to preserve each case of `accounted`. -/
theorem State.accounted.keep {k : Nat} (before : s.accounted k) (backfill : t.backfill = s.backfill)
    (delivered : t.log.lastChange k ≤ t.cursor → s.log.lastChange k ≤ s.cursor)
    (streamed : t.log.lastChange k ≤ t.cursor → ∀ v, (∀ p, s.backfill = .running p → p.rowVersion < v) →
      s.streamed k v → t.streamed k v)
    (atRest : t.log.lastChange k ≤ t.cursor → s.backfill = .idle → s.atRest k → t.atRest k)
    (copied : t.log.lastChange k ≤ t.cursor → ∀ p, s.backfill = .running p → s.copied p k → t.copied p k) :
    t.accounted k := by
  intro h
  have reason := before (delivered h)
  rw [backfill]
  cases found : s.backfill with
  | requested => trivial
  | idle =>
    rw [found] at reason
    exact reason.imp (fun ⟨v, sent⟩ => ⟨v, streamed h v (by simp [found]) sent⟩) (atRest h found)
  | running p =>
    rw [found] at reason
    exact reason.imp (fun ⟨v, above, sent⟩ => ⟨v, above, streamed h v (by simpa [found]) sent⟩) (copied h p found)

/-- Unfolds the invariant and leaves the rest to `grind`. -/
local macro "routine" : tactic => `(tactic| (
  simp only [State.copied_iff, State.streamed, State.atRest, State.rightFrom, State.has, State.spent] at *
  grind))

theorem keeps_commit {c : Change} (inv : Invariant s) (h : step {} s (.commit c) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, Option.some.injEq] at h
  subst h
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  by_cases same : c.key = k
  · grind [State.accounted, Log.lastChange]
  · have : Log.lastChange (c :: s.log) k = s.log.lastChange k := by simp [Log.lastChange, same]
    have : Log.value (c :: s.log) k = s.log.value k := by simp [Log.value, same]
    apply (accounted k).keep <;> clear accounted <;> first | rfl | routine

theorem keeps_deliver {clock : Nat} (inv : Invariant s) (h : step {} s (.deliver clock) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, Option.bind_eq_some_iff] at h
  obtain ⟨c, next, h⟩ := h
  have := Log.after_lt next
  have := Log.after_lt_lastChange next
  have := s.sequencer.next_rises clock
  generalize s.sequencer.next clock = q at *
  split at h
  · obtain rfl := Option.some.inj h
    refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
    by_cases last : s.log.lastChange k = s.cursor + 1
    · -- The key's last change gets a version above all others.
      have := Log.after_last next last
      clear accounted
      intro _
      split
      · exact .inl ⟨q.last, by routine⟩
      · trivial
      · exact .inl ⟨q.last, by routine⟩
    · apply (accounted k).keep <;> clear accounted <;> first | rfl | routine
  · -- The stream passes a change that it does not carry only while the backfill for it waits for the checkpoint.
    obtain ⟨_, rfl⟩ := provided_eq.mp h
    have requested : s.backfill = .requested := by grind
    exact ⟨by clear accounted; constructor <;> routine, fun k => by simp [State.accounted, requested]⟩

theorem keeps_land {index : Nat} (inv : Invariant s) (h : step {} s (.land index) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, Option.bind_eq_some_iff, Option.some.injEq] at h
  obtain ⟨w, found, rfl⟩ := h
  have := List.mem_of_getElem? found
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  have := @Table.final_insert s.table w.row k (s.log.value k)
  apply (accounted k).keep <;> clear accounted <;> first | rfl | routine

theorem keeps_acknowledge {index : Nat} (inv : Invariant s) (h : step {} s (.acknowledge index) = some t) :
    Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, Option.bind_eq_some_iff, provided_eq] at h
  obtain ⟨w, -, landed, rfl⟩ := h
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  apply (accounted k).keep <;> clear accounted <;> first | rfl | routine

theorem keeps_checkpoint {position : Nat} (inv : Invariant s) (h : step {} s (.checkpoint position) = some t) :
    Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, provided_eq, Option.mem_def] at h
  obtain ⟨_, rfl⟩ := h
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  apply (accounted k).keep <;> clear accounted <;> first | rfl | routine

theorem keeps_crash (inv : Invariant s) (h : step {} s .crash = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  simp only [step, Sequencer.startAt, if_true, Option.some.injEq] at h
  subst h
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  apply (accounted k).keep <;> clear accounted <;> first | rfl | routine

theorem keeps_request {cause : Nat} (inv : Invariant s) (h : step {} s (.request cause) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, -⟩ := inv
  simp only [step, provided_eq] at h
  obtain ⟨_, rfl⟩ := h
  exact ⟨by constructor <;> routine, fun _ _ => trivial⟩

theorem keeps_begin {clock : Nat} {bounds : List Nat} (inv : Invariant s)
    (h : step {} s (.begin clock bounds) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, -⟩ := inv
  cases backfill : s.backfill <;> simp only [step, backfill, provided_eq, reduceCtorEq] at h
  obtain ⟨_, rfl⟩ := h
  have := s.sequencer.next_rises clock
  generalize s.sequencer.next clock = first at *
  have := first.next_rises clock
  generalize first.next clock = second at *
  refine ⟨by constructor <;> routine, fun k _ => .inr ?_⟩
  have : rangeOf bounds k ≤ bounds.length := List.countP_le_length
  routine

theorem keeps_read {range moment : Nat} (inv : Invariant s) (h : step {} s (.read range moment) = some t) :
    Invariant t := by
  obtain ⟨⟨_, _, _, _, progress⟩, accounted⟩ := inv
  cases backfill : s.backfill <;> simp only [step, backfill, provided_eq, reduceCtorEq, if_true] at h
  rename_i p
  obtain ⟨⟨recent, -⟩, rfl⟩ := h
  have rows := @mem_copyRows s.log p.bounds range moment p.rowVersion
  generalize copyRows s.log p.bounds range moment p.rowVersion = copy at *
  have sent : ∀ w ∈ copy, w.position = none ∧ w.row.version = p.rowVersion ∧
      w.row.value = s.log.valueAt moment w.row.key := by grind
  have complete (k : Nat) (inside : rangeOf p.bounds k = range) (same : s.log.valueAt moment k = s.log.value k)
      (live : s.log.value k ≠ none) : ⟨⟨k, s.log.value k, p.rowVersion⟩, none⟩ ∈ copy := by
    obtain ⟨_, value⟩ := Option.ne_none_iff_exists'.mp live
    obtain ⟨c, logged, rfl⟩ := Log.key_of_value value
    exact rows.mpr ⟨c, logged, inside, same ▸ live, by rw [same]⟩
  clear rows
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  refine (accounted k).keep backfill.symm id ?_ (by simp [backfill]) ?_ <;> clear accounted
  · clear complete
    routine
  · intro _ q same ⟨unchanged, right, swept, begun, landed⟩
    obtain rfl : p = q := by simpa [backfill] using same
    have found := Log.valueAt_eq_value (Nat.le_trans unchanged recent)
    have above := (progress p backfill).1
    refine ⟨unchanged, ?_, ?_, fun reading live => ?_, landed⟩
    · rintro r (old | ⟨w, pending, rfl⟩)
      · exact right r (.inl old)
      obtain old | new := List.mem_append.mp pending
      · exact right _ (.inr ⟨w, old, rfl⟩)
      · exact fun key _ => by rw [(sent w new).2.2, key]; exact found
    · rintro r (old | ⟨w, pending, rfl⟩)
      · exact swept r (.inl old)
      obtain old | new := List.mem_append.mp pending
      · exact swept _ (.inr ⟨w, old, rfl⟩)
      · exact fun _ => by have := (sent w new).2.1; omega
    · obtain inside | earlier := List.mem_cons.mp reading
      · exact .inr ⟨_, List.mem_append_right _ (complete k inside found live), rfl⟩
      · exact (begun earlier live).imp id fun ⟨w, old, row⟩ => ⟨w, List.mem_append_left _ old, row⟩

theorem keeps_finish {range : Nat} (inv : Invariant s) (h : step {} s (.finish range) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  cases backfill : s.backfill <;> simp only [step, backfill, provided_eq, reduceCtorEq] at h
  obtain ⟨_, rfl⟩ := h
  refine ⟨by clear accounted; constructor <;> routine, fun k delivered => ?_⟩
  have reason := accounted k delivered
  clear accounted
  rw [backfill] at reason
  exact reason.imp id (by clear reason; routine)

theorem keeps_sweep {count : Nat} (inv : Invariant s) (h : step {} s (.sweep count) = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, _⟩, accounted⟩ := inv
  cases backfill : s.backfill <;> simp only [step, backfill, provided_eq, reduceCtorEq] at h
  rename_i p
  obtain ⟨-, rfl⟩ := h
  have : ∀ r ∈ (s.table.tombstones p.sweepVersion).take count, r.value = none ∧ r.version = p.sweepVersion :=
    fun _ written => Table.of_mem_tombstones (List.mem_of_mem_take written)
  generalize (s.table.tombstones p.sweepVersion).take count = written at *
  refine ⟨by clear accounted; constructor <;> routine, fun k => ?_⟩
  apply (accounted k).keep <;> clear accounted <;> routine

theorem keeps_complete (inv : Invariant s) (h : step {} s .complete = some t) : Invariant t := by
  obtain ⟨⟨_, _, _, _, progress⟩, accounted⟩ := inv
  cases backfill : s.backfill <;> simp only [step, backfill, provided_eq, reduceCtorEq] at h
  rename_i p
  obtain ⟨⟨⟨finished, drained⟩, swept⟩, rfl⟩ := h
  refine ⟨by clear accounted; constructor <;> routine, fun k delivered => ?_⟩
  have reason := accounted k delivered
  clear accounted
  rw [backfill] at reason
  obtain ⟨v, -, streamed⟩ | copied := reason
  · exact .inl ⟨v, streamed⟩
  have above := (progress p backfill).1
  refine .inr ⟨?_, fun w pending key => copied.right _ (.inr ⟨w, pending, rfl⟩) key (by grind)⟩
  by_cases gone : s.log.value k = none
  · exact gone ▸ Table.final_swept (swept trivial) (by routine)
  · exact Table.final_eq (copied.landed (by simp [finished]) gone) rfl above
      fun r present => copied.right r (.inl present)

theorem Invariant.step {action : Action} (inv : Invariant s) (h : step {} s action = some t) : Invariant t :=
  match action with
  | .commit _ => keeps_commit inv h
  | .deliver _ => keeps_deliver inv h
  | .land _ => keeps_land inv h
  | .acknowledge _ => keeps_acknowledge inv h
  | .checkpoint _ => keeps_checkpoint inv h
  | .crash => keeps_crash inv h
  | .request _ => keeps_request inv h
  | .begin _ _ => keeps_begin inv h
  | .read _ _ => keeps_read inv h
  | .finish _ => keeps_finish inv h
  | .sweep _ => keeps_sweep inv h
  | .complete => keeps_complete inv h

theorem Invariant.converges (inv : Invariant s) : Converges {} s := by
  intro actions
  induction actions generalizing s with
  | nil => exact fun _ h => Option.some.inj h ▸ inv.equal
  | cons action _ ih =>
    intro last h
    obtain ⟨_, stepped, rest⟩ := Option.bind_eq_some_iff.mp h
    exact ih (inv.step stepped) last rest

end Lockstep
