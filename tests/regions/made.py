"""Small datasets of boxes and spans whose truth is known, and tiny encoders to fit them with."""

import json
import random
from pathlib import Path

from PIL import Image, ImageDraw

from tests.service.harness import Site

COLOURS = {"red": "#d02020", "orange": "#f0a020", "blue": "#2030d0", "green": "#20a040"}
LUMPS = {"red": "warm", "orange": "warm", "blue": "cold"}  # and green is never marked
NAMES = {
    "woman": ["ada", "grace", "emmy"],
    "man": ["alan", "kurt", "paul"],
    "city": ["paris", "new york", "oslo"],
    "drink": ["tea", "coffee", "cocoa"],
}
TAGS = {"woman": "PER", "man": "PER", "city": "LOC"}  # and drinks are never marked
FILLER = ["we", "saw", "then", "and", "of", "left", "near", "liked", "the", "again", "so", "too"]
_SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def pictures(folder, count, seed):
    """Each one's name, and its (colour, x, y, width, height). Every tenth is empty."""
    rng, found = random.Random(seed), {}
    folder.mkdir(parents=True)
    for number in range(count):
        image = Image.new("RGB", (120, 60), (200 + number % 50, 220 + seed, 220))
        boxes = [
            (rng.choice([*COLOURS]), 40 * at + rng.randrange(8), rng.randrange(20), 24, 30)
            for at in range(3 * bool(number % 10))
        ]
        for colour, x, y, width, height in boxes:
            ImageDraw.Draw(image).rectangle((x, y, x + width, y + height), COLOURS[colour])
        image.save(folder / f"{number}.png")
        found[f"{number}.png"] = boxes
    return found


def write_coco(path, drawn):
    ids = {name: 10 + 7 * at for at, name in enumerate(COLOURS)}
    boxes = [(at, box) for at, own in enumerate(drawn.values()) for box in own]
    whole = {
        "images": [
            {"id": at, "file_name": name, "width": 120, "height": 60, "camera": "left"}
            for at, name in enumerate(drawn)
        ],
        "annotations": [
            {"id": 500 + n, "image_id": at, "category_id": ids[colour], "bbox": box}
            | {"segmentation": [[box[0], box[1], box[0] + 24, box[1], box[0], box[1] + 30]]}
            for n, (at, (colour, *box)) in enumerate(boxes)
        ],
        "categories": [{"id": code, "name": name} for name, code in ids.items()],
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(whole))


def write_yolo(folder, drawn):
    (folder / "labels").mkdir()
    for name, boxes in drawn.items():
        lines = (
            f"{int(colour == 'blue')} {(x + w / 2) / 120} {(y + h / 2) / 60} {w / 120} {h / 60}\n"
            for colour, x, y, w, h in boxes
            if colour in LUMPS
        )
        (folder / "labels" / Path(name).with_suffix(".txt")).write_text("".join(lines))


def sentences(count, seed):
    """Each as its pieces: (words, their class or None). Every tenth has no entity."""
    rng, found = random.Random(seed), []
    for number in range(count):
        pieces = [(" ".join(rng.choices(FILLER, k=5)), None)]
        for kind in rng.choices([*NAMES], k=2 * bool(number % 10)):
            pieces += [(rng.choice(NAMES[kind]), kind), (rng.choice(FILLER), None)]
        found.append(pieces)
    return found


def text_of(pieces):
    return " ".join(words for words, _ in pieces)


def spans_of(pieces):
    starts = (len(text_of(pieces[:at])) + 1 for at in range(len(pieces)))
    return [
        {"start": start, "end": start + len(words), "label": kind}
        for start, (words, kind) in zip(starts, pieces, strict=True)
        if kind
    ]


def write_conll(path, every):
    def lines(words, kind):
        for at, word in enumerate(words.split()):
            yield f"{word} X {'BI'[at > 0]}-{TAGS[kind]}\n" if kind in TAGS else f"{word} X O\n"

    path.write_text("\n".join("".join(x for p in pieces for x in lines(*p)) for pieces in every))


def _save_backbones(folder):
    import torch
    import transformers as hf

    torch.manual_seed(0)
    config = hf.ViTConfig(image_size=16, patch_size=8, intermediate_size=32, **_SIZES)
    hf.ViTModel(config).save_pretrained(folder / "vit")
    hf.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder / "vit")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER]
    words += [word for names in NAMES.values() for name in names for word in name.split()]
    config = hf.BertConfig(
        vocab_size=len(words), intermediate_size=32, max_position_embeddings=32, **_SIZES
    )
    model = hf.BertModel(config)
    model.embeddings.word_embeddings.weight.data *= 5  # so that a word counts more than its place
    model.save_pretrained(folder / "bert")
    hf.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder / "bert")


def fit_both(folder):
    """The spaces `paint` and `names`, from what `inspect` writes, with the truth beside them."""
    _save_backbones(folder)
    truth = {"lumped": {}, "fine": pictures(folder / "fine/images/train2024", 60, 0)}
    write_coco(folder / "fine/annotations/instances_train2024.json", truth["fine"])
    for seed, (split, count) in enumerate({"train": 50, "test": 10}.items(), 1):
        drawn = pictures(folder / "lumped" / split / "images", count, seed)
        write_yolo(folder / "lumped" / split, drawn)
        truth["lumped"] |= {f"{split}/images/{name}": boxes for name, boxes in drawn.items()}
    (folder / "lumped/data.yaml").write_text("names: {0: warm, 1: cold}\nval: D:/gone")
    rows = ({"text": text_of(e), "spans": spans_of(e), "mood": "calm"} for e in sentences(150, 0))
    (folder / "kinds.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    write_conll(folder / "tags.conll", sentences(150, 1))
    (folder / "truth.json").write_text(json.dumps(truth))
    with Site(folder) as site:
        for name, backbone, *paths in (
            ("paint", "vit", "fine", "lumped"),
            ("names", "bert", "kinds.jsonl", "tags.conll"),
        ):
            project = folder / f"{name}.yaml"
            site.cli("inspect", *(folder / path for path in paths), "-o", project)
            project.write_text(f"{project.read_text()}backbone: {backbone}\n")
            site.cli("fit", project)
