"""Hand a file to the reader of its format, which its contents tell better than its name.

To keep start-up quick, each reader is imported only when it is needed, along with its library.
"""

import re
import zipfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any

from gpunet.readers.decoding import decoded, opened, unpacked, within_limit
from gpunet.readers.files.foreign import refuse_foreign
from gpunet.readers.messages import parsing, quoted
from gpunet.readers.options import Options, choose_part
from gpunet.readers.records import Record
from gpunet.readers.sizes import check_size

_XML = rb"(?s)\s*(<[?!].*)?<(\w+:)?"
# Each format's signature, and its reader. These take the file, and the next ones its text.
_BINARY = {
    rb"\x93NUMPY": "numpy_files.read_npy",
    rb"MATLAB 7\.3|\x89HDF": "matlab.read_hdf5",
    rb"MATLAB 5": "matlab.read_mat",
    rb"PAR1\x15": "parquet.read_parquet",
    rb"\xd0\xcf\x11\xe0": "workbooks.read_xls",
    rb"RD[ABX][23]\r?\n|[XB]\n[\0\x02\x03]\0\0|A\n[23]\n\d{6}\n": "r_data.read_r",
}
_MARKUP = {
    _XML + rb"graphml[\s>]": "graphs.graphml.read_graphml",
    _XML + rb"gexf[\s>]": "graphs.gexf.read_gexf",
}
_COMMENTS = r"(?i)\s*+(?:[#%].*\n\s*+)*+"
_TEXT = {
    r"(?i)\s*%+\s*MatrixMarket": "matrix_market.read_matrix_market",
    _COMMENTS + r"\*(network|vertices)\b": "graphs.pajek.read_pajek",
    _COMMENTS + r'(?:\w+\s+(?:"[^"]*"|[\d.]+)\s+){0,9}graph\s*\[': "graphs.gml.read_gml",
    r"(?i)\s*dl[\s,]+(n[rcm]?[\s=]+\d|format[\s=])": "graphs.ucinet.read_ucinet",
    r"(?i)\s*nodedef *>": "graphs.gdf.read_gdf",
    r'\s*(\{\s*"|\[\s*[\[{])': "graphs.node_link.read_node_link",
}
_BY_SUFFIX = {
    ".gml": "graphs.gml.read_gml",
    ".sif": "graphs.neighbours.read_sif",
    ".lgl": "graphs.neighbours.read_lgl",
}
# Version 4 has no signature, and opens with a code for its byte order: 0 or 1000, and some tens.
_MATLAB_4 = re.compile(rb"[\x00-\x34]\0\0\0|\0\0[\x03\x04]")
_COMPRESSED = ".gz", ".bz2", ".xz"
_NO_DATA = re.compile(
    r"(?i)(.*/)?(__MACOSX/.*|\.[^/]*|(read_?me|licen[cs]e|copying)[^/]*|.*\.(md|html?|pdf|png|jpg|bib))?"
)


def read_file(path: Path, options: Options) -> Record:
    """What the file at `path` holds."""
    with opened(path) as file:
        return _read(file, path, options)


def _read(file: IO[bytes], name: PurePath, options: Options, *, packed: bool = False) -> Record:
    suffix = PurePath(name.stem if name.suffix.lower() in _COMPRESSED else name).suffix.lower()
    start = file.read(10_000)
    file.seek(0)
    if reader := _matching(_BINARY, start):
        return _call(reader, file, options)
    if suffix == ".mat" and _MATLAB_4.match(start):
        return _call("matlab.read_mat", file, options)
    # Without its byte-order mark and NULs, the ASCII of any encoding reads alike.
    if reader := _matching(_MARKUP, start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")):
        return _call(reader, within_limit(file), options)
    refuse_foreign(start.removeprefix(b"\xef\xbb\xbf"), suffix)
    if start.startswith(b"PK\x03\x04"):
        return _read_archive(file, options, packed)

    text = decoded(file)
    if reader := _matching(_TEXT, text) or _BY_SUFFIX.get(suffix):
        return _call(reader, text, options)
    if options.split is not None:
        return options.split(text)
    from gpunet.readers.delimited import read_delimited

    # Network Repository's .edges files hold source, target, weight and time, in that order.
    return replace(read_delimited(text, options), third_is_weight=suffix == ".edges")


def _read_archive(file: IO[bytes], options: Options, packed: bool) -> Record:
    with parsing("zip, .npz or spreadsheet"):
        archive = zipfile.ZipFile(file)
    names, members = archive.namelist(), archive.infolist()
    # zipfile bounds the memory of no other method.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("this zip archive has an unusual compression: unpack the network from it")
    if all(name.endswith(".npy") for name in names):
        return _call("numpy_files.read_npz", file, options)
    if "xl/workbook.xml" in names:
        check_size(sum(member.file_size for member in members), "bytes of text")
        return _call("workbooks.read_xlsx", file, options)

    def member(name: str) -> IO[bytes]:
        check_size(archive.getinfo(name).file_size, "bytes of text")
        with parsing("unencrypted zip"):
            stream = archive.open(name)
        return unpacked(stream, "zip")

    if {"content.xml", "mimetype"} <= set(names):
        with member("content.xml") as content:
            return _call("workbooks.read_ods", content, options)
    if packed:
        raise ValueError("this zip archive holds another: unpack the network from it")
    files = [name for name in names if not _NO_DATA.fullmatch(name)]
    if len(files) == 2 and options.part not in names:  # As karate.gml has its notes in karate.txt.
        notes = {name.rpartition(".")[0] + ".txt" for name in files if not name.endswith(".txt")}
        files = [name for name in files if name not in notes]
    if len(files) == 1 and options.part not in names:
        chosen = files[0]  # The user's part, if any, is a part of this file.
    else:
        chosen, options.part = choose_part(files, "file", options), None
    if skipped := [name for name in names if name not in files and not name.endswith("/")]:
        options.notes.ignored.append(f"file {quoted(skipped)}")
    with opened(member(chosen)) as inner:
        return _read(inner, PurePath(chosen), options, packed=True)


def _matching(readers: dict[Any, str], start: bytes | str) -> str | None:
    return next((reader for pattern, reader in readers.items() if re.match(pattern, start)), None)


def _call(reader: str, contents: IO[bytes] | str, options: Options) -> Record:
    module, _, function = reader.rpartition(".")
    record: Record = getattr(import_module(f"{__name__}.{module}"), function)(contents, options)
    return record
