"""Builds the wheel and the sdist into dist/, and tries both as a user would.

`make dist` runs it.
"""

import io
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from collections.abc import Collection
from pathlib import Path

from elftools.elf.elffile import ELFFile

Files = dict[str, bytes]

ROOT = Path(__file__).resolve().parent.parent
# The oldest glibc that Rust supports.
PLATFORM = f"manylinux_2_17_{platform.machine()}"
# What a newcomer types first. Each must end with status 0.
FIRST_STEPS = (
    "engine-eval run --engine=rules --require-bar --out main",
    "engine-eval init engine my-engine",
    "pip install -e ./my-engine",
    "engine-eval run --engine=my-engine --variant=world:1 --eval-captures=200",
    "engine-eval ask --agent=keyword",
    "engine-eval study init my-study",
    "engine-eval study run my-study",
)


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> str:
    """Returns what the command prints. It finds the programs of this environment first."""
    print("+", *command, flush=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, **variables}
    done = subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{command[0]} ended with status {done.returncode}")
    return done.stdout


def local_folders() -> dict[Path, str]:
    """The folders of this machine that a build would write into panic messages, and what to write
    instead.
    """
    packages = json.loads(run("cargo", "metadata", "--locked", "--format-version=1"))["packages"]
    # The name of the folder that holds the crates includes the host of their registry.
    crates = {
        Path(package["manifest_path"]).parents[1] for package in packages if package["source"]
    }
    sysroot = Path(run("rustc", "--print=sysroot").strip())
    return {ROOT: "engine-eval", sysroot: "rust", **dict.fromkeys(crates, "crates")}


def build_sdist(out: Path) -> Path:
    """Packs the checkout."""
    run("maturin", "sdist", "--out", out)
    return next(out.glob("*.tar.gz"))


def build_wheel(out: Path, folders: dict[Path, str]) -> Path:
    """zig links it against an old glibc, whichever this machine has."""
    # These replace the user's own flags, of which `target-cpu=native` would tie the wheel to this
    # processor.
    remap = "\x1f".join(f"--remap-path-prefix={folder}={name}" for folder, name in folders.items())
    flags = ["--release", "--locked", "--zig", "--compatibility=manylinux2014"]
    run("maturin", "build", *flags, "--out", out, CARGO_ENCODED_RUSTFLAGS=remap)
    return next(out.glob("*.whl"))


def files_in(archive: Path) -> Files:
    """The name and the bytes of each file in a wheel or an sdist."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as sdist:
        return {member.name.partition("/")[2]: sdist.extractfile(member).read() for member in sdist}


def tag_faults(wheel: Path) -> list[str]:
    """auditwheel judges by the symbols that the module needs, whatever the wheel's name says."""
    faults = [] if PLATFORM in wheel.name else [f"{wheel.name} is not tagged {PLATFORM}"]
    if f'platform tag: "{PLATFORM}"' not in " ".join(run("auditwheel", "show", wheel).split()):
        faults.append(f"auditwheel does not find {wheel.name} fit for {PLATFORM}")
    return faults


def symbol_faults(wheel: Path) -> list[str]:
    """A function that the old glibc lacks is linked with no version. auditwheel passes it, but the
    import fails.
    """
    [module] = (content for name, content in files_in(wheel).items() if name.endswith(".so"))
    elf = ELFFile(io.BytesIO(module))
    versions = elf.get_section_by_name(".gnu.version")
    return [
        f"the old glibc has no {symbol.name}"
        for number, symbol in enumerate(elf.get_section_by_name(".dynsym").iter_symbols())
        if (symbol["st_shndx"], symbol["st_info"]["bind"]) == ("SHN_UNDEF", "STB_GLOBAL")
        and versions.get_symbol(number)["ndx"] in ("VER_NDX_LOCAL", "VER_NDX_GLOBAL")
        and not symbol.name.startswith(("Py", "_Py"))
    ]


def path_faults(files: Files, folders: Collection[Path]) -> list[str]:
    """A release should say nothing of the machine that built it."""
    return [
        f"{name} names {folder}"
        for name, content in files.items()
        for folder in folders
        if os.fsencode(f"{folder}/") in content
    ]


def stray_faults(files: Files) -> list[str]:
    """maturin packs every file that git does not ignore, and an untracked one may be private."""
    known = {"PKG-INFO", *run("git", "ls-files", "-z").split("\0")}
    return [f"{name} is in the sdist, but not in git" for name in sorted(files.keys() - known)]


def difference_faults(ours: Files, rebuilt: Files) -> list[str]:
    """The module is compiled and tagged for another platform, so it and the lists that mention it
    may differ.
    """
    faults = [
        f"{name} is in only one of the wheels" for name in sorted(ours.keys() ^ rebuilt.keys())
    ]
    for name in sorted(ours.keys() & rebuilt.keys()):
        if ours[name] != rebuilt[name] and not name.endswith((".so", "/WHEEL", "/RECORD")):
            faults.append(f"{name} differs between the wheels")
    return faults


def refuse(faults: list[str]) -> None:
    """Ends the build if there are any."""
    if faults:
        sys.exit("\n".join(faults))


def try_out(wheel: Path, folder: Path) -> None:
    """Takes the first steps in a fresh environment."""
    venv.create(folder / "env", symlinks=True, with_pip=True)
    programs = folder / "env" / "bin"
    run(programs / "pip", "install", f"{wheel}[ask,study]")
    for step in FIRST_STEPS:
        program, *arguments = step.split()
        run(programs / program, *arguments, cwd=folder)
    layers = json.loads((folder / "main" / "report.json").read_text())["guard"]["layers"]
    refuse(
        [
            f"the guard ran without {layer}"
            for layer in ("seccomp", "landlock")
            if layer not in layers
        ]
    )


def main() -> None:
    """Leaves both files in dist/, or neither."""
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch, folders = Path(temporary), local_folders()
        sdist = build_sdist(scratch / "dist")
        refuse(stray_faults(files_in(sdist)))
        wheel = build_wheel(scratch / "dist", folders)
        refuse(tag_faults(wheel) + symbol_faults(wheel) + path_faults(files_in(wheel), folders))
        run("twine", "check", "--strict", wheel, sdist)
        try_out(wheel, scratch / "from-wheel")

        # As `pip install` does it. With nothing compiled beforehand, a file that the sdist lacks is
        # missed.
        build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist]
        run(*build, cwd=scratch, CARGO_TARGET_DIR=str(scratch / "target"))
        [rebuilt] = scratch.glob("*.whl")
        refuse(difference_faults(files_in(wheel), files_in(rebuilt)))
        try_out(rebuilt, scratch / "from-sdist")
        shutil.copytree(scratch / "dist", ROOT / "dist")
    print(f"Built and tried dist/{wheel.name} and dist/{sdist.name}")


if __name__ == "__main__":
    main()
