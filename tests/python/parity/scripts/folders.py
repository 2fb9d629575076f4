import fcntl
import glob
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

here = Path(__file__).resolve().parent
print(here.name, (here / ".." / "assets" / "note.txt").read_text().strip())
os.makedirs(Path.cwd() / "a" / "b", exist_ok=True)
os.makedirs(".", exist_ok=True)
shutil.copytree(here.parent / "assets", "a/assets")
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "moved.txt").write_text("é")
    shutil.move(Path(folder, "moved.txt"), "a/b")
with tempfile.NamedTemporaryFile("w", dir="a", delete=False) as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write("whole")
    file.flush()
    os.fsync(file.fileno())
os.replace(file.name, "a/atomic.txt")
print(sorted(glob.glob("a/**", recursive=True)), Path("a/b/moved.txt").read_bytes())
os.chdir("a/b")
print(Path("../atomic.txt").read_text(), os.path.relpath(Path("..").resolve()))
os.chdir("../..")
shutil.rmtree("a")
with open(os.devnull, "w") as null:
    print("nothing", file=null)
with open("/dev/stdout", "a") as out:
    print(os.path.exists("a"), Path.home() == Path("~").expanduser(), file=out, flush=True)
with sqlite3.connect("rows.db") as database:
    database.execute("pragma journal_mode = wal")
    database.execute("create table t as select 42 as answer")
database.close()
print(sqlite3.connect("rows.db").execute("select * from t").fetchall())
