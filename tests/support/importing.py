"""Running `alertd import` on a file."""


def imported(site, sort, name, text, *options, expect=0):
    (path := site.directory / name).parent.mkdir(exist_ok=True)
    path.write_bytes(raw := text.encode(errors="surrogateescape"))
    done = site.run("import", sort, path, *options, input="", expect=expect)
    assert path.read_bytes() == raw
    return done.stdout + done.stderr
