import os
import subprocess
import sys

if sys.argv[1:] == ["child"]:
    print(sys.stdin.read().upper(), os.environ["WHO"], os.path.basename(os.getcwd()))
    sys.exit("child failed")

os.mkdir("inner")
done = subprocess.run(
    [sys.executable, __file__, "child"],
    input="in",
    capture_output=True,
    text=True,
    cwd="inner",
    env={**os.environ, "WHO": "me"},
    check=False,
)
print(done.returncode, repr(done.stdout), repr(done.stderr), "WHO" in os.environ, sys.argv[1:])
print(subprocess.check_output([sys.executable, "-c", "print(6 * 7)"]))
