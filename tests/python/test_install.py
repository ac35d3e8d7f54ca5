"""The .deb, unpacked in another folder, and products built on it."""

import shutil

import pytest
from harness import run, write
from products import (
    ANSWER,
    APP,
    BUILD,
    GENERATOR,
    PACKAGE,
    VERSION,
    build,
    configure,
    needed_libraries,
    needs_build,
    symbols,
    write_app,
    write_project,
)

pytestmark = [needs_build, pytest.mark.skipif(not shutil.which("dpkg"), reason="it needs dpkg")]

# Plans a size that no manifest lists, and names the instruction set of its kernel.
PLANNER = """
#include <stdio.h>
#include <weft/opencl.h>

int main(void) {
  const weft_op op = {WEFT_PERMUTE, .perm = WEFT_LIST(1, 0)};
  const weft_tensor src = {WEFT_F32, .shape = WEFT_LIST(64, 64)};
  weft_plan *plan;
  if (weft_plan_move(&plan, &op, &src, NULL, WEFT_SEARCH(&weft_stock), NULL)) return 1;
#ifdef DEVICES
  weft_cl_plan_free(NULL);
#endif
  return printf("%s", weft_isa_name(weft_plan_choice(plan).isa)) < 0;
}
"""


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("weft_*.deb"))


@pytest.fixture(scope="module")
def prefix(deb):
    run("dpkg-deb", "--extract", deb, deb.parent / "root")
    return deb.parent / "root/usr"


@pytest.fixture(scope="module")
def lib(prefix):
    return next(prefix.glob("**/libweft.a")).parent


@pytest.fixture(scope="module")
def whole_api(lib):
    """A flag that links every public function, and so all that any of them needs."""
    names = sorted(symbols(lib / "libweft.so", "--dynamic", "--defined-only"))
    return ",-u,".join(["-Wl", *names])


def test_the_deb_asks_for_what_it_links(deb, prefix, lib):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    linked = needed_libraries(prefix / "bin/weft") | needed_libraries(lib / "libweft.so")
    for library in linked & {"libc", "liblua5.4", "libgomp"}:
        assert library in depends
    assert "c-compiler" in depends
    assert run("dpkg-deb", "--field", deb, "Version").strip() == VERSION


def test_libraries_export_only_their_own_names(lib):
    for archive in "weft", "weft_core", "weft_portable", "weft_opencl":
        names = symbols(lib / f"lib{archive}.a", "--extern-only", "--defined-only")
        assert {name[:5] for name in names} == {"weft_"}
    declared = "".join(header.read_text() for header in lib.glob("../**/include/weft/*.h"))
    runtime, opencl = (
        symbols(lib / name, "--dynamic", "--defined-only")
        for name in ("libweft.so", "libweft_opencl.so")
    )
    assert "weft_stock" in runtime
    assert {name[:8] for name in opencl} == {"weft_cl_"}
    assert not [name for name in runtime | opencl if name[:5] != "weft_" or name not in declared]


@pytest.mark.parametrize(
    ("options", "language", "stock"),
    [("", "CXX", "all"), ("PORTABLE_STOCK", "C", "portable"), ("NO_STOCK ISA portable", "C", "")],
)
def test_the_main_job_runs_from_the_deb(options, language, stock, prefix, tmp_path):
    write_app(tmp_path, PACKAGE, options, language)
    flags = "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--no-as-needed"
    app = build(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", flags) / "app"
    assert str(prefix / "bin/weft") in (tmp_path / "out/build.ninja").read_text()
    assert run(app) == ANSWER
    assert not {"libgomp", "libomp", "libweft"} & needed_libraries(app)
    linked = symbols(app)
    assert ("weft_stock_portable" in linked) == bool(stock)
    assert bool({"weft_stock_avx2", "weft_stock_neon"} & linked) == (stock == "all")


def test_each_runtime_links_through_cmake(prefix, whole_api, tmp_path):
    names = "weft shared portable opencl opencl_shared"
    lines = f"""find_package(Weft {VERSION} REQUIRED)
        foreach(name {names})
          add_executable(${{name}} planner.c)
          target_link_libraries(${{name}} PRIVATE Weft::${{name}} {whole_api})
        endforeach()
        target_compile_definitions(opencl PRIVATE DEVICES)
        target_compile_definitions(opencl_shared PRIVATE DEVICES)"""
    write_project(tmp_path, lines)
    write(tmp_path / "planner.c", PLANNER)
    out = build(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    for name in names.split():
        assert run(out / name) == ("portable" if name == "portable" else run(out / "weft"))
        assert ("libweft" in needed_libraries(out / name)) == name.endswith("shared")


@pytest.mark.parametrize(
    ("package", "static"),
    [("weft", False), ("weft", True), ("weft_portable", False), ("weft_opencl", False)],
)
def test_pkg_config_gives_the_flags(package, static, lib, whole_api, tmp_path):
    env = {"PKG_CONFIG_PATH": str(lib / "pkgconfig"), "LD_LIBRARY_PATH": str(lib)}
    assert run("pkg-config", "--modversion", package, env=env).strip() == VERSION
    flags = run(
        "pkg-config", "--cflags", "--libs", *["--static"] * static, package, env=env
    ).split()
    flags += ["-static"] * static + ["-DDEVICES"] * (package == "weft_opencl")
    run("cc", write(tmp_path / "planner.c", PLANNER), whole_api, *flags, "-o", tmp_path / "planner")
    assert run(tmp_path / "planner", env=env | {"WEFT_ISA": "portable"}) == "portable"


def test_a_library_does_not_hide_a_system_header(prefix, tmp_path):
    lines = f"""{PACKAGE}
        weft_add_kernels(features INPUT camera.lua ISA portable)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE features)"""
    write_project(tmp_path, lines)
    write(tmp_path / "app.c", APP.replace("camera", "features"))
    assert run(build(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}") / "app") == ANSWER


def test_a_library_follows_its_tuning_file(prefix, tmp_path):
    log, tuning = tmp_path / "log", write(tmp_path / "the tuning", "")
    script = f'#!/bin/sh\nprintf "%s\\n" "$@" >>"{log}"\nexec "{GENERATOR}" --version\n'
    write(tmp_path / "weft", script).chmod(0o755)
    write_app(tmp_path, PACKAGE, 'TUNING "the tuning" STRICT_TUNING TUNED_FOR "A (1) CPU"')
    configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWEFT_GENERATOR={tmp_path}/weft")
    for runs in 1, 2:
        write(tuning, str(runs))
        run("cmake", "--build", tmp_path / "out", "--target", "camera.weft/camera.stamp")
        arguments = f"--tuning\n{tuning}\n--strict-tuning\n--machine\nA (1) CPU\n"
        assert log.read_text().count(arguments) == runs


def test_bad_arguments_are_named(prefix, tmp_path):
    for arguments, message in [
        ("camera.lua", "it does not take camera.lua"),
        ("NO_STOCK", "it needs an INPUT"),
        ("INPUT camera.lua TUNING", "TUNING needs a value"),
        ("INPUT camera.lua STRICT_TUNING", "need a TUNING file"),
        ("INPUT camera.lua NO_STOCK PORTABLE_STOCK", "exclude each other"),
    ]:
        write_project(tmp_path, f"{PACKAGE}\nweft_add_kernels(camera {arguments})")
        assert message in configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", status=1)


def test_a_generator_of_another_version_is_refused(prefix, tmp_path):
    write(tmp_path / "weft", "#!/bin/sh\necho weft 0.0.7\n").chmod(0o755)
    write_app(tmp_path, PACKAGE)
    options = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWEFT_GENERATOR={tmp_path}/weft"
    said = configure(tmp_path, *options, status=1)
    assert f"is from Weft 0.0.7, but the runtime is {VERSION}" in said
