"""No order of operations, by any number of writers, loses or alters what a user gave.

The reference is a plain dictionary of facts, which each operation that succeeded changes.
"""

import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import photograft
from photograft.errors import PhotograftError
from photograft.macro import Macro
from photograft.sdk import PhotoFile
from tests.desk import GAMMA_GRAPH, put_graph, put_photo, rate, replace_in

GRAPH = Path("mine.graft")
NAMES = ["first.png", "second.png"]
PHOTOS = st.sampled_from(NAMES)
VALUES = {"gamma": (0.5, 2.0), "black": (0.05, 0.2), "spare": (1.0, 7.0)}
ANSWERS = st.sampled_from([(name, value) for name, values in VALUES.items() for value in values])
WRITERS = st.sampled_from(["command", "one program", "another program"])
MISSING = ("plug-in", "", "")
"""A fact is filed under its kind, its photo and its node."""


@dataclass
class Program:
    macro: Macro
    base: dict
    facts: dict


class Studio(RuleBasedStateMachine):
    def __init__(self, cli, monkeypatch, parent):
        super().__init__()
        monkeypatch.chdir(tempfile.mkdtemp(dir=parent))
        spare = {"type": "parameter.nearest", "wires": {"image": "photo"}}
        put_graph(GRAPH, {"spare": spare, **GAMMA_GRAPH})
        for seed, name in enumerate([*NAMES, "unseen.png"]):
            put_photo(name, seed)
        self.cli, self.facts, self.programs, self.serial = cli, {}, {}, iter(range(1000))

    def program(self, writer):
        if writer not in self.programs:
            self.programs[writer] = Program(photograft.load(GRAPH), {**self.facts}, {**self.facts})
        return self.programs[writer]

    def facts_of(self, writer):
        return self.facts if writer == "command" else self.program(writer).facts

    def attempt(self, writer, arguments, method, should_work=True):
        """Whether it was done. Both ways must agree with the reference on that."""
        if writer == "command":
            worked = self.cli(arguments[0], GRAPH, *arguments[1:]).status == 0
        else:
            try:
                worked = bool(method(self.program(writer).macro))
            except PhotograftError:
                worked = False
        assert worked == should_work
        return worked

    @rule(writer=WRITERS, photo=PHOTOS, answer=ANSWERS, how=st.sampled_from(["teach", "correct"]))
    def answer(self, writer, photo, answer, how):
        facts, (learner, value) = self.facts_of(writer), answer
        absent = {"spare"} if MISSING in facts else set()
        call = how, photo, "--answer", f"{learner}={value}"
        if self.attempt(
            writer, call, lambda m: getattr(m, how)(photo, dict([answer])), learner not in absent
        ):
            facts["correction", photo, learner] = value
            for each in VALUES.keys() - absent if how == "teach" else ():
                if ("correction", photo, each) in facts:
                    facts["lesson", photo, each] = facts.pop(("correction", photo, each))

    @rule(writer=WRITERS, photo=PHOTOS)
    def forget(self, writer, photo):
        facts = self.facts_of(writer)
        shown = [key for key in facts if key[0] in ("lesson", "correction") and key[1] == photo]
        self.attempt(writer, ("forget", photo), lambda m: m.forget(photo), bool(shown))
        for key in shown:
            del facts[key]

    @rule(writer=WRITERS, photo=PHOTOS, how=st.sampled_from(["approve", "reject"]))
    def judge(self, writer, photo, how):
        macro = photograft.load(GRAPH) if writer == "command" else self.program(writer).macro
        seen = macro.run(photo).value.srgb_bytes().tobytes()
        self.attempt(writer, (how, photo), lambda m: getattr(m, how)(photo))
        self.facts_of(writer)["verdict", photo, ""] = seen if how == "approve" else "rejected"

    @rule(writer=WRITERS.filter(lambda each: each != "command"), photo=PHOTOS)
    def add_a_step_for_one_photo(self, writer, photo):
        program, name = self.program(writer), f"own_{next(self.serial)}"
        macro = program.macro
        macro.add(name, "adjust.exposure", image=macro.document.output(), stops=-1)
        macro.document = macro.document.keep_to(PhotoFile.at(Path(photo)), [name])
        program.facts["step", photo, name] = True

    @rule(writer=WRITERS)
    def save(self, writer):
        if not (program := self.programs.pop(writer, None)):
            return
        base, ours, theirs = program.base, program.facts, self.facts
        changed = {key for key in {*base, *ours} if base.get(key) != ours.get(key)}
        try:
            program.macro.save()
        except PhotograftError:
            assert theirs != base or self.was_judged_again
            return
        assert all(theirs.get(key) in (base.get(key), ours.get(key)) for key in changed)
        self.facts = {key: value for key, value in theirs.items() if key not in changed}
        self.facts |= {key: ours[key] for key in changed if key in ours}

    @property
    def was_judged_again(self):
        """The same look can be approved with other locks, which the facts do not show."""
        return any(key[0] == "verdict" for key in self.facts)

    @rule(photo=PHOTOS)
    def give_a_rating(self, photo):
        rate(photo, next(self.serial))

    @rule()
    def lose_or_regain_a_plug_in(self):
        kinds = ["parameter.nearest", "gone.nearest"]
        if self.facts.pop(MISSING, None):
            replace_in(GRAPH, *kinds[::-1])
        else:
            replace_in(GRAPH, *kinds)
            self.facts[MISSING] = True

    @rule(writer=WRITERS, photo=PHOTOS)
    def export(self, writer, photo):
        facts = self.facts_of(writer)
        would_lose = MISSING in facts and any(key[::2] == ("lesson", "spare") for key in facts)
        call = "export", "-o", "shared.graft"
        if not self.attempt(writer, call, lambda m: not m.export("shared.graft"), not would_lose):
            return
        assert self.cli("correct", "shared.graft", photo, "--answer", "gamma=2").status == 2
        with zipfile.ZipFile("shared.graft") as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert not any(word.encode() in content for word in [*NAMES, "own_", "verdict"])
        macro = photograft.load(GRAPH) if writer == "command" else self.program(writer).macro
        shared = photograft.load("shared.graft")
        assert np.array_equal(shared.run("unseen.png"), macro.run("unseen.png"))

    @invariant()
    def the_file_holds_every_fact_and_no_other(self):
        document, found = photograft.load(GRAPH).document, {}
        for kind, entries in (("lesson", document.lessons), ("correction", document.corrections)):
            pairs = [
                (each.name, *item) for each in entries.values() for item in each.answers.items()
            ]
            found |= {(kind, photo, node): answer.unpack() for photo, node, answer in pairs}
            assert len(entries) == len({each.name for each in entries.values()})
        found |= {("step", r.name, s): True for r in document.records.values() for s in r.steps}
        assert found == {k: v for k, v in self.facts.items() if k[0] not in ("verdict", "plug-in")}

    @invariant()
    def answers_take_effect_and_changed_approvals_are_flagged(self):
        macro = photograft.load(GRAPH)
        for photo in NAMES:
            for learner in VALUES.keys() - ({"spare"} if MISSING in self.facts else set()):
                lesson = self.facts.get(("lesson", photo, learner))
                if given := self.facts.get(("correction", photo, learner), lesson):
                    assert macro.run(photo, learner).value == given
            result, verdict = macro.run(photo), self.facts.get(("verdict", photo, ""))
            is_as_approved = verdict == result.value.srgb_bytes().tobytes()
            assert bool(result.flags) == bool(verdict and not is_as_approved)


def test_no_order_of_operations_loses_an_answer(cli, monkeypatch, tmp_path):
    run_state_machine_as_test(
        lambda: Studio(cli, monkeypatch, tmp_path),
        settings=settings(max_examples=12, stateful_step_count=25),
    )
