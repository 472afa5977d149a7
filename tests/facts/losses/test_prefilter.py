"""The prefilter must not pass over one that a full comparison would report."""

import os
import random

import pytest

from layouts import LAYOUTS
from tallymark.diff.entry_losses import find_entry_losses
from tallymark.facts.losses.prefilter import LossPrefilter
from tallymark.model.facts import Base
from tallymark.model.options import Options
from tallymark.session.snapshots import OverlaySnapshot, open_snapshots

SINGLE_FILE_LAYOUTS = [name for name, layout in LAYOUTS.items() if layout.file == layout.origin]
LINES = ["", "More words.", "## Notes", "---", "- Status: closed", "<!-- a note -->", "| a | b |"]


def write_entry(layout, number):
    day = f"2026-{number // 28 + 1:02}-{number % 28 + 1:02}"
    return layout.entry.format(n=number, title=f"Use plan {number}", day=day, line="").replace(
        "00", "0" * (number < 10)
    )


def edit_at_random(text, generator):
    lines = text.split("\n")
    start = generator.randrange(generator.choice([12, len(lines)]))
    end = start + generator.choice([1, 1, 2, 6])
    match generator.randrange(4):
        case 0:
            del lines[start:end]
        case 1:
            lines.insert(start, generator.choice(LINES))
        case 2:
            lines[start] = lines[start].replace("simple", "hard").replace("plan", "idea").replace("accepted", "draft")
        case 3:
            lines[start:end] = ["<!--", *lines[start:end], "-->"]
    return "\n".join(lines)


@pytest.mark.parametrize("name", SINGLE_FILE_LAYOUTS)
def test_no_loss_is_filtered_out_and_no_addition_is_suspected(blank, name):
    layout = LAYOUTS[name]
    path = layout.file
    layout.write(blank).commit()
    with open_snapshots(blank.path, Options()) as snapshots:
        for seed in range(int(os.environ.get("TALLYMARK_SEEDS", "2"))):
            generator = random.Random(seed)
            versions = [layout.opening]
            for number in range(1, 70):
                versions.append(versions[-1] + write_entry(layout, number))
            additions = versions[60:]
            edits = [additions[-1]]
            for _ in range(10):
                edits.append(edit_at_random(edits[-1], generator))
            files = [text.encode() for text in (*additions, *edits[1:])]
            overlays = [OverlaySnapshot(snapshots, {path: data}) for data in files]
            retitled = files[-1].replace(b"plan 1", b"way 1")  # The working tree may differ from the last commit.
            prefilter = LossPrefilter(OverlaySnapshot(snapshots, {path: retitled}) if seed % 2 else overlays[-1])
            for index in reversed(range(1, len(files))):
                is_suspect = prefilter.may_lose_entry(path, path, files[index - 1], files[index], "text")
                base = Base(record=overlays[index - 1].outline, mode="text")
                assert is_suspect or not any(find_entry_losses(base, overlays[index].outline)), (seed, index)
                assert index >= len(additions) or not is_suspect, (seed, index)
