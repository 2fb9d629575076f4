import os
import shutil
import stat
import tarfile
import zipfile
from pathlib import Path

os.umask(0o022)
Path("tree/deep").mkdir(parents=True)
Path("tree/run.sh").write_text("echo\n")
Path("tree/deep/note.txt").write_text("note\n")
Path("tree/run.sh").chmod(0o755)
print(stat.filemode(os.stat("tree").st_mode), stat.filemode(os.lstat("tree/deep/note.txt").st_mode))
print(sorted((entry.name, oct(entry.stat().st_mode)) for entry in os.scandir("tree")))
with zipfile.ZipFile(shutil.make_archive("packed", "zip", "tree")) as archive:
    print(sorted((info.filename, oct(info.external_attr >> 16)) for info in archive.infolist()))
with tarfile.open(shutil.make_archive("packed", "gztar", "tree")) as tar:
    print(sorted((info.name, oct(info.mode)) for info in tar))
    tar.extractall("unpacked")
shutil.copy2("tree/run.sh", "copy.sh")
print(oct(os.stat("copy.sh").st_mode), os.access("copy.sh", os.R_OK | os.W_OK))
print(os.stat("copy.sh").st_uid == os.getuid())
