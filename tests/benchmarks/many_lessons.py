"""Many lessons.

`photograft teach` on 200 of the photos that [Teaching](#teaching) uses, from an empty cache.
"""

from tests.benchmarks.measure import command, scratch, table
from tests.benchmarks.teaching import make_lessons

LESSONS = 200

if __name__ == "__main__":
    with scratch() as folder:
        make_lessons(folder, LESSONS)
        command("new", "dark-sky", graph := folder / "large.graft")
        answers = "--answer", f"selection={folder}/masks/{{stem}}.png", "--answer", "gamma=0.6"
        time, peak = command("teach", graph, folder / "photos", *answers)
    table(("Lessons", "Seconds", "Peak GB"), [(LESSONS, f"{time:.0f}", f"{peak:.2f}")])
