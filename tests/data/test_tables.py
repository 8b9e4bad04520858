import io
import json

import openpyxl
import pytest

import classifier
from classifier.core.errors import DatasetError
from classifier.data.layout import names
from classifier.data.readings.question import AmbiguousLayoutError
from tests.builders import in_folders, write

LABELS = {"01.jpg": "cat", "02.jpg": "cat", "03.jpg": "red fox", "04.jpg": "red fox"}
EXPECTED = {f"images/{name}": (label, "train") for name, label in LABELS.items()}


def table(header="filename,label", row="{name},{label}", end="\n"):
    rows = [
        row.format(
            name=name,
            stem=name[:2],
            n=int(name[:2]),
            label=label,
            cat=int(label == "cat"),
            fox=int(label != "cat"),
        )
        for name, label in LABELS.items()
    ]
    return end.join([header, *rows] if header else rows) + end


def inspect(tmp_path, content, name="labels.csv", extra=()):
    content = content.encode() if isinstance(content, str) else content
    files = dict.fromkeys([*EXPECTED, *extra]) | {name: content}
    return classifier.inspect(write(tmp_path / "data", files))


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table(end="\r\n"),
        table(end="\r"),
        table(end="\n\n"),
        table(end="\n,\n"),
        table(header=None),
        table("filename;label", "{name};{label}"),
        "sep=;\n" + table("filename;label", "{name};{label}"),
        table("filename\tlabel", "{name}\t{label}"),
        table("filename | label", "{name} | {label}"),
        table('"FILENAME","Label"', '"{name}","{label}"'),
        table("Class , File", " {label} , {name} "),
        table("id,breed", "{stem},{label}"),
        table("id,breed", "{n},{label}"),
        table("Bild,Tier", "images\\{name},{label}"),
        table("file,label", "/home/me/images/{name},{label}"),
        table(",filename,width,label,", "{n},{name},8,{label},"),
        table("file,class_id,class_name", "{name},{cat},{label}"),
        table("file,label,flipped,is_valid", "{name},{label},{cat},1"),
        table("file,label_source,label", "{name},auto,{label}"),
        table("file,labels", "{name},['{label}']"),
        table("file,animal,place,width", "{name},{label},zoo,{cat}0"),
        table("file;label;weight", "{name};{label};1{n},5"),
        table("image,choice,lead_time", "/data/upload/1/a1b2c3d{n}-{name},{label},2.{n}"),
        "no,image,label\n1,3,red fox\n2,4,red fox\n3,1,cat\n4,2,cat\n",
        ",id,label\n1,3,red fox\n2,4,red fox\n3,1,cat\n4,2,cat\n",
        table("filename, cat, red fox", "{name}, {cat}, {fox}"),
        "Labels, checked in 2024\n\n" + table(),
        "My pets;\n;\n" + table("filename;label", "{name};{label}"),
        table().replace("02.jpg,cat", "02.JPG,cat"),
        table() + "01.jpg,cat\n",
        table().encode("utf-8-sig"),
        table().encode("utf-16"),
    ],
)
def test_spellings_give_the_clean_dataset(tmp_path, content):
    layout = inspect(tmp_path, content)
    assert (layout.placed, layout.skipped) == (EXPECTED, [])


def test_letter_case_does_not_make_a_class(tmp_path):
    layout = inspect(tmp_path, table() + "05.jpg,CAT\n", extra=["images/05.jpg"])
    assert layout.counts() == {"train": {"cat": 3, "red fox": 2}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accented_labels(tmp_path, encoding):
    content = table().replace("cat", "Käfer").replace("red fox", "Möwe").encode(encoding)
    assert inspect(tmp_path, content).classes == ["Käfer", "Möwe"]


def test_rows_without_a_file_are_listed_and_files_without_a_row_are_unlabelled(tmp_path):
    content = table("filename,label\ngone.jpg,cat") + "lost.jpg,cat\n"
    layout = inspect(tmp_path, content, extra=["images/05.jpg"])
    assert [file.path for file in layout.skipped] == ["gone.jpg", "lost.jpg"]
    assert (layout.placed, layout.unlabelled) == (EXPECTED, ["images/05.jpg"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("filename,cat,fox", "{name},1,{fox}"), "several labels"),
        (table() + "01.jpg,red fox\n", "several labels"),
        (table("file,label1,label2", "{name},{label},small"), "several labels"),
        (table("file,label", '{name},"{label},small"'), "several labels"),
        (table("file,tags", "{name},{label}"), "several labels"),
        (table("file,label,split", "{name},,train"), "No labels could be read"),
        (table("file,label", "{name},"), "No labels could be read from 'labels.csv'"),
        (table().replace("01.jpg,cat", "01.jpg,cat|dog"), "several labels"),
        (table().replace("01.jpg,cat", '01.jpg,"cat, red fox"'), "several labels"),
        (table("file,animal,blurry", "{name},{label},0").replace("t,0", "t,1", 1), "n blurry"),
        ("file label\nmy photo.jpg cat\n", "No labels could be read from 'labels.csv'"),
    ],
)
def test_unclear_tables_are_explained(tmp_path, content, message):
    with pytest.raises(DatasetError, match=message):
        inspect(tmp_path, content)


def test_a_table_that_is_broken_says_where(tmp_path):
    with pytest.raises(DatasetError, match=r"from 'a\.json'.* line 2"):
        inspect(tmp_path, '{"01.jpg": "cat",\n}', "a.json")


def test_a_split_column_is_followed(tmp_path):
    content = table("file,label,set", "{name},{label},train") + "05.jpg,cat,test\n"
    layout = inspect(tmp_path, content, extra=["images/05.jpg"])
    assert layout.placed == EXPECTED | {"images/05.jpg": ("cat", "test")}


def test_repeated_file_names_and_dummy_answers_never_label_the_test_folder(tmp_path):
    files = dict.fromkeys(f"{split}/{name}" for split in ("train", "test") for name in LABELS)
    files |= {"labels.csv": table().encode(), "sample_submission.csv": table().encode()}
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert layout.counts() == {"train": {"cat": 2, "red fox": 2}}
    assert layout.unlabelled == [f"test/{name}" for name in LABELS]


def test_a_table_of_class_names_is_offered(tmp_path):
    files = dict.fromkeys(["n0/a.png", "n0/b.png", "n1/a.png", "n1/b.png"])
    files["names.txt"] = b"Label, Common Name , Images\nn0 , howler\t , 2\nn1 , patas , 2\n\n"
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert layout.other_names == {"Common Name": {"n0": "howler", "n1": "patas"}}
    assert (layout.classes, layout.skipped) == (["n0", "n1"], [])
    assert classifier.load_dataset(tmp_path / "data", class_names="Common Name").classes == [
        "howler",
        "patas",
    ]
    with pytest.raises(DatasetError, match="Choose from 'Common Name'"):
        classifier.load_dataset(tmp_path / "data", class_names="Name")


DAYS = ["day1/01.jpg", "day2/02.jpg", "day1/03.jpg", "day2/04.jpg"]


def test_a_column_of_labels_overrides_numbered_folders(tmp_path):
    labels = table("file;label;weight", "{name};{label};1{n},5")
    assert with_tables(tmp_path, DAYS, facts=labels).classes == ["cat", "red fox"]


def test_a_table_that_is_not_used_raises_the_question(tmp_path):
    with pytest.raises(AmbiguousLayoutError) as asked:
        with_tables(tmp_path, DAYS, facts=table("file,owner"))
    offered = [reading.layout.classes for reading in asked.value.readings]
    assert offered == [["cat", "red fox"], ["day1", "day2"]]


def test_any_column_can_hold_the_files_the_labels_or_the_splits(tmp_path):
    rows = "before,after,site,diagnosis,fold\n" + "".join(
        f"a{n}.jpg,b{n}.jpg,{'xy'[n % 2]},{['ill', 'well'][n // 2 % 2]},{n // 4}\n"
        for n in range(8)
    )
    files = dict.fromkeys(f"{side}{n}.jpg" for side in "ab" for n in range(8))
    layout = classifier.inspect(
        write(tmp_path / "data", files | {"t.csv": rows.encode()}),
        file_column="after",
        label_column="Diagnosis",
        split_column="fold",
        use={"split:0": "train", "split:1": "test"},
    )
    assert (layout.placed["b0.jpg"], layout.placed["b7.jpg"]) == (
        ("ill", "train"),
        ("well", "test"),
    )
    assert layout.unlabelled == [f"a{n}.jpg" for n in range(8)]
    with pytest.raises(DatasetError, match="no column called 'diagnose'"):
        classifier.inspect(tmp_path / "data", label_column="diagnose")


@pytest.mark.parametrize(("title", "split"), [("is_valid", "validation"), ("is_train", "train")])
def test_a_flag_can_give_the_split(tmp_path, title, split):
    rows = "".join(f"{n}.jpg,{'ab'[n % 2]},{n < 2}\n" for n in range(4))
    images = [f"{n}.jpg" for n in range(4)]
    placed = with_tables(tmp_path, images, labels=f"file,label,{title}\n{rows}").placed
    assert [image for image in images if placed[image][1] == split] == ["0.jpg", "1.jpg"]


def test_a_list_for_each_class(tmp_path):
    lists = {"cat": "01.jpg\n02.jpg\n", "red fox": "03.jpg\n04.jpg\n"}
    assert with_tables(tmp_path, **lists).placed == EXPECTED


def test_a_missing_label_is_no_class(tmp_path):
    layout = inspect(tmp_path, table() + "05.jpg,NA\n", extra=["images/05.jpg"])
    assert (layout.placed, layout.unlabelled) == (EXPECTED, ["images/05.jpg"])


def test_a_table_may_name_images_by_their_numbers_in_another(tmp_path):
    images = in_folders("pie", "tart")
    numbers = "".join(f"{n} {image}\n" for n, image in enumerate(images, 11))
    splits = "11 train\n12 test\n13 train\n14 test\n"
    layout = with_tables(tmp_path, images, images_by_id=numbers, sets=splits)
    assert [layout.placed[image][1] for image in images] == ["train", "test", "train", "test"]


def test_a_workbook_gives_the_clean_dataset(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Checked in May"])
    sheet = book.create_sheet("Pets")
    for row in [("id", "label"), *((int(name[:2]), label) for name, label in LABELS.items())]:
        sheet.append(row)
    book.save(content := io.BytesIO())
    assert inspect(tmp_path, content.getvalue(), "labels.xlsx").placed == EXPECTED


def test_lists_with_numbers_divide_images_that_have_masks(tmp_path):
    stems = {"trainval": ["pug_1", "pug_2", "Manx_1", "Manx_2"], "test": ["pug_3", "Manx_3"]}
    files = {}
    for split, own in stems.items():
        files |= dict.fromkeys(f"{top}/{n}.png" for top in ("images", "annotations/x") for n in own)
        files[f"annotations/{split}.txt"] = "".join(f"{n} {len(n)} 1\n" for n in own).encode()
    counts = classifier.inspect(write(tmp_path / "data", files)).counts()
    assert counts == {"train": {"Manx": 2, "pug": 2}, "test": {"Manx": 1, "pug": 1}}


def test_a_wrapper_that_mentions_a_split_does_not_scope_the_table(tmp_path):
    files = dict.fromkeys(
        f"my test/{split}/{name}" for split in ("train", "test") for name in LABELS
    )
    files["my test/labels.csv"] = table().encode()
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert layout.counts() == {"train": {"cat": 2, "red fox": 2}}


def test_box_files_beside_images_are_not_tables(tmp_path):
    boxes = {f"labels/{name[:2]}.txt": b"1 0.5 0.5 0.2 0.2\n2 0.1 0.1 0.2 0.2\n" for name in LABELS}
    files = dict.fromkeys(EXPECTED) | boxes | {"labels.csv": table().encode()}
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert (layout.placed, len(layout.skipped)) == (EXPECTED, 4)


def test_a_table_named_for_two_splits_states_none(tmp_path):
    assert inspect(tmp_path, table(), name="train_val.csv").placed == EXPECTED
    assert names.only_split_named("trainval.csv") is None


@pytest.mark.parametrize(
    "rows", ["x.png\t01\t5\ny.png\t02\t5\n", "File;ClassId\nx.png;1\ny.png;2\n"]
)
def test_a_table_labels_a_flat_test_folder_with_the_training_classes(tmp_path, rows):
    files = dict.fromkeys([*in_folders("train/01", "train/02"), "test/x.png", "test/y.png"])
    layout = classifier.inspect(
        write(tmp_path / "data", files | {"test/answers.txt": rows.encode()})
    )
    assert (layout.counts()["test"], layout.skipped) == ({"01": 1, "02": 1}, [])


def test_lists_of_files_divide_class_folders(tmp_path):
    lists = {
        "meta/train.txt": b"pie/0\npie/1\ntart/0\ntart/1\n",
        "meta/test.txt": b"pie/2\ntart/2\n",
    }
    files = dict.fromkeys(in_folders("images/pie", "images/tart", count=3)) | lists
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert (layout.counts()["test"], layout.skipped) == ({"pie": 1, "tart": 1}, [])


def test_a_table_that_cuts_across_the_folders_raises_the_question(tmp_path):
    files = dict.fromkeys(["north/01.jpg", "south/02.jpg", "north/03.jpg", "south/04.jpg"])
    folder = write(tmp_path / "data", files | {"labels.csv": table().encode()})
    with pytest.raises(DatasetError, match="--label-column label"):
        classifier.inspect(folder)
    assert classifier.inspect(folder, labels_from="table").classes == ["cat", "red fox"]


RECORDS = [{"file_name": name, "label": label, "by": None} for name, label in LABELS.items()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.jsonl", "\r\n".join(map(json.dumps, RECORDS)) + "\r\n\r\n"),
        ("labels.json", json.dumps(RECORDS, indent=2).encode("utf-8-sig")),
        ("labels.json", json.dumps(LABELS)),
        ("labels.json", json.dumps(list(LABELS.items()))),
        ("labels.jsonl", "\n".join(map(json.dumps, RECORDS)).encode("utf-16")),
        (
            "labels.json",
            json.dumps([{"image": n, "annotations": [{"label": v}]} for n, v in LABELS.items()]),
        ),
        ("a.json", json.dumps({"cat": ["01.jpg", "02.jpg"], "red fox": ["03.jpg", "04.jpg"]})),
        ("info.labels", json.dumps({"version": 1, "files": RECORDS})),
        (
            "label-studio.json",
            json.dumps(
                [
                    {
                        "annotations": [{"result": [{"value": {"choices": [label]}}]}],
                        "data": {"image": f"/data/upload/1/a1b2c3d4-{name}"},
                    }
                    for name, label in LABELS.items()
                ]
            ),
        ),
        ("labels.json", json.dumps({name: [label] for name, label in LABELS.items()})),
    ],
)
def test_json_gives_the_clean_dataset(tmp_path, name, content):
    layout = inspect(tmp_path, content, name)
    assert (layout.placed, layout.skipped) == (EXPECTED, [])


@pytest.mark.parametrize("content", [b"{", b"3", b"[1]", b"[]", b'{"a": {"b": 1}}', b"[" * 2000])
def test_other_json_is_listed(tmp_path, content):
    files = dict.fromkeys(in_folders("cat", "dog")) | {"info.json": content}
    assert [file.path for file in classifier.inspect(write(tmp_path, files)).skipped] == [
        "info.json"
    ]


def test_json_can_name_the_classes(tmp_path):
    files = dict.fromkeys(in_folders("1", "2")) | {"names.json": b'{"2": "tulip", "1": "rose"}'}
    [offered] = classifier.inspect(write(tmp_path, files)).other_names.values()
    assert offered == {"1": "rose", "2": "tulip"}


def with_tables(tmp_path, images=EXPECTED, **tables):
    files = {f"{name}.csv": content.encode() for name, content in tables.items()}
    return classifier.inspect(write(tmp_path / "data", dict.fromkeys(images) | files))


@pytest.mark.parametrize("header", ["file,label", "file,animal"])
@pytest.mark.parametrize("other", ["cameras", "sizes"])
def test_a_table_of_other_facts_gives_way_and_is_listed(tmp_path, header, other):
    facts = {other: "file,camera\n01.jpg,a\n02.jpg,b\n03.jpg,a\n04.jpg,b\n"}
    layout = with_tables(tmp_path, labels=table(header), **facts)
    assert (layout.placed, [file.path for file in layout.skipped]) == (EXPECTED, [f"{other}.csv"])


def test_two_tables_of_labels_must_agree(tmp_path):
    assert with_tables(tmp_path, labels=table(), copy=table()).placed == EXPECTED
    with pytest.raises(DatasetError, match=r"--table copy\.csv"):
        with_tables(tmp_path, labels=table(), copy=table().replace("01.jpg,cat", "01.jpg,red fox"))


def test_a_name_may_hold_a_comma(tmp_path):
    rows = ['"Pepper, healthy"', '"Pepper, spot"', "Corn", "Rice"]
    images = [f"{n}.jpg" for n in range(8)]
    labels = "file,label\n" + "".join(f"{n}.jpg,{rows[n % 4]}\n" for n in range(8))
    assert with_tables(tmp_path, images, labels=labels).classes[1] == "Pepper, healthy"


@pytest.mark.parametrize("training", ["trainval", "fit"])
def test_an_unknown_split_word_raises_the_question(tmp_path, training):
    labels = table("file,label,Usage", "{name},{label}," + training)
    labels += "05.jpg,cat,PublicTest\n06.jpg,cat,unused\n"
    with pytest.raises(AmbiguousLayoutError, match="'unused', which names no split"):
        with_tables(tmp_path, [*EXPECTED, "images/05.jpg", "images/06.jpg"], labels=labels)
    layout = classifier.inspect(
        tmp_path / "data", use={f"split:{training}": "train", "split:unused": "ignored"}
    )
    assert layout.placed == EXPECTED | {"images/05.jpg": ("cat", "test")}
    assert [file.path for file in layout.skipped] == ["images/06.jpg"]


@pytest.mark.parametrize(
    "lists",
    [
        {"train": "012", "test": "3", "figures/plot": None},
        {"train": "012", "test": "3", "train_folds": "0123"},
        {"train": "0123", "test": "3"},
        {"train1": "012", "test1": "3", "train2": "123", "test2": "0"},
        {"lists/train/files": "012", "lists/test/files": "3"},
    ],
)
def test_the_publishers_test_list_holds_whatever_lies_beside_it(tmp_path, lists):
    files = dict.fromkeys(in_folders("images/pie", "images/tart", count=4))
    for name, numbers in lists.items():
        if numbers:
            files[f"{name}.txt"] = "".join(f"pie/{n}.png\ntart/{n}.png\n" for n in numbers).encode()
        else:
            files[f"{name}.png"] = None
    placed = classifier.inspect(write(tmp_path / "data", files)).placed
    tested = [image for image, (_, split) in placed.items() if split == "test"]
    assert tested == ["images/pie/3.png", "images/tart/3.png"]
