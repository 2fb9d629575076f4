import datetime
import importlib.metadata
import inspect
import io
import mimetypes
import pkgutil
import textwrap
import uuid
import wave
import zoneinfo

import defusedxml.ElementTree
import openpyxl
import pypdf
import yaml

print(datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).isoformat())
print("Asia/Tokyo" in zoneinfo.available_timezones(), "語".encode("shift_jis"), wave.__name__)
print(inspect.getsource(textwrap.fill).split("(")[0], mimetypes.guess_type("a.png")[0])
print([module.name for module in pkgutil.iter_modules(importlib.metadata.__path__)][:2])
print(importlib.metadata.version("PyYAML") == yaml.__version__, yaml.safe_load("a: [1, b]"))
print(
    defusedxml.ElementTree.fromstring("<a>b</a>").text, uuid.uuid4().version, uuid.uuid1().version
)
book = openpyxl.Workbook()
book.active["A1"] = 7
book.save("book.xlsx")
print(openpyxl.load_workbook("book.xlsx").active["A1"].value)
writer, pdf = pypdf.PdfWriter(), io.BytesIO()
writer.add_blank_page(100, 100)
writer.write(pdf)
print(len(pypdf.PdfReader(pdf).pages))
