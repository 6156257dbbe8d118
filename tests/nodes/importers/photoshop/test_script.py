import contextlib
import enum

from hypothesis import given
from hypothesis import strategies as st
from psd_tools import terminology

from photograft.errors import PhotograftError
from photograft_nodes.importers.photoshop._graph import Builder
from photograft_nodes.importers.photoshop._history import recordings
from photograft_nodes.importers.photoshop._names import CODES
from photograft_nodes.importers.photoshop._replay import Replay
from photograft_nodes.importers.photoshop._script import parse
from photograft_nodes.importers.photoshop._selection import Frame
from tests.nodes.importers.photoshop import logs
from tests.nodes.importers.photoshop.logs import Enum, Object, Unit, event

NAMES = st.from_regex("key[A-Z][a-z]{1,5}", fullmatch=True)
VALUES = st.recursive(
    st.booleans()
    | st.integers(-(10**6), 10**6)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text('ab é写"\\/*;(),=\n').filter(lambda text: '"""' not in text)
    | st.builds(Unit, NAMES, st.integers(-999, 999))
    | st.builds(Enum, NAMES),
    lambda inner: (
        st.lists(inner.filter(lambda v: not isinstance(v, Enum)), max_size=3)
        | st.builds(Object, NAMES, st.dictionaries(NAMES, inner, max_size=3))
    ),
    max_leaves=8,
)


def check(found, written):
    match written:
        case Object(kind, keys):
            assert (found.kind, list(found)) == (kind, list(keys))
            check(list(found.values()), list(keys.values()))
        case Unit(unit, value):
            assert (found.unit, found) == (unit, value)
        case Enum(value):
            assert found == value
        case list():
            for pair in zip(found, written, strict=True):
                check(*pair)
        case _:
            assert found == written


@given(st.lists(st.tuples(NAMES, st.dictionaries(NAMES, VALUES, max_size=3)), max_size=3))
def test_what_is_written_is_read_back(events):
    script = "".join(event(name, **keys) for name, keys in events)
    for found, (name, keys) in zip(parse(script), events, strict=True):
        assert found.name == name
        assert script.split("\n")[found.line - 1].startswith("executeAction")
        check(found.data, Object("", keys))


SESSION = "".join([
    logs.lasso((1, 2), (30, 4), (9, 40)), event("Fthr", Rds=logs.pixels(3)), event("CpTL"),
    logs.blur(2), logs.layer(Md=Enum("Scrn")), logs.marquee(1, 2, 30, 40), logs.STROKE, logs.UNDO,
    logs.adjustment_layer("Lvls"), logs.adjusted("Lvls", **logs.levels(Inpt=[3, 200], Gmm=1.2)),
    logs.pick("Background"), event("Crvs", **logs.curves("Rd", (0, 9), (255, 250))),
    event("ClrB", MdtL=[1, 2, 3]), event("Fl", Usng=Enum("FrgC")), event("Mrg2"),
]).replace("=" * 55, "").split()  # fmt: skip
DAMAGE = st.sampled_from([*SESSION, "", '"', '"""', "(", "/*", "1e999", "-7", "true"]) | st.text()


@given(st.dictionaries(st.integers(0, len(SESSION) - 1), DAMAGE, max_size=40))
def test_a_damaged_log_gives_a_graph_or_a_clear_error(damage):
    script = " ".join(damage.get(i, word) for i, word in enumerate(SESSION)).replace("// ", "")
    found = [Replay(each.events, Frame(unknown="")) for each in recordings(parse(script))]
    with contextlib.suppress(PhotograftError):
        assert Builder([each.steps for each in found], "").graph.output


def test_code_is_never_run_and_never_worked_out():
    script = logs.blur(2).replace("2.000000", "system('x') + 2") + "while (true) { eval('1'); }"
    assert [(e.name, e.data) for e in parse(script)] == [("gaussianBlur", {"radius": None})]


def test_events_in_comments_and_strings_do_not_count():
    script = f"/* {logs.blur(1)} */" + event("keyName", keyText=logs.blur(2))
    assert [e.name for e in parse(script)] == ["keyName"]


def test_deep_or_unfinished_code_is_passed_over():
    assert len([*parse("f(" * 100_000 + ";" + logs.blur(1) + '"""' + "/*" * 100_000)]) == 1


def test_our_codes_are_in_the_list_that_psd_tools_has():
    kinds = [k for k in vars(terminology).values() if isinstance(k, enum.EnumType)]
    assert set(CODES) - {member.value.decode() for kind in kinds for member in kind} == {"fsel"}
