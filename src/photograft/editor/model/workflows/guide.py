"""A first macro, guided: what to do next follows from what the document holds."""

from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Session

PHOTOS = "peaks", "meadow", "sunset", "bridge", "pagoda"
STEPS = (
    "Let us darken the sky in all these photos. Click the sky to select it.",
    "Now choose Adjust ▸ Light ▸ Exposure in the toolbar, and drag its slider to the left.",
    "Press Finish recording. This photo becomes the macro's first lesson.",
    "Go to the next photo (PgDown). If the sky is not right, click the step Selection and "
    "correct it. Then press Accept as a lesson.",
    "Open Review (F8) to see every result. Press \\ to compare, and A to approve one.",
    "That is all. Export (Ctrl+E) writes the results, and Save keeps the macro for more photos.",
)


def current_step(session: Session) -> int:
    """The index in STEPS."""
    document = session.document
    if recording_of(document.graph):
        is_adjusted = any(node.settings for node in document.graph.nodes.values())
        return 2 if is_adjusted else 1 if document.corrections else 0
    if len(document.lessons) < 2:
        return 3 if document.lessons else 0
    return 5 if session.workspace == "Review" else 4
