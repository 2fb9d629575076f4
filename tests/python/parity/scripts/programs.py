import shutil
import subprocess

try:
    subprocess.run(["no-such-program", "--version"], check=True)
except FileNotFoundError as error:
    print(error.filename, shutil.which("no-such-program"))
print(
    subprocess.run("no-such-program 2>&1", shell=True, capture_output=True, check=False).returncode
)
print(subprocess.run(["which", "only-sought"], capture_output=True, check=False).returncode)
