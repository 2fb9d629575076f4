import json
import re
import traceback

for action in (lambda: open("absent"), lambda: __import__("absent"), lambda: json.loads("{")):
    try:
        action()
    except OSError, ImportError, ValueError:
        text = traceback.format_exc()
        print(re.findall(r'File ".*/(.*)"', text), "raw_decode(" in text, text.split()[-1])
