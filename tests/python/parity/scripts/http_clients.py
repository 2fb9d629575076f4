import http.client
import ssl
import sys
import urllib.request

import requests

host = sys.argv[1]
base = f"http://{host}"

request = urllib.request.Request(f"{base}/a?b", b"x" * 200_000, {"X-A": "1"})
with urllib.request.urlopen(request, timeout=60, context=ssl.create_default_context()) as response:
    print(response.status, response.reason, response.read()[:20], response.headers["X-Echo"][:4])
print(len(urllib.request.urlopen(f"{base}/redirect?/bytes?3000000").read()))

connection = http.client.HTTPConnection(host)
for method, body in (("GET", None), ("PUT", iter([b"in ", b"chunks"]))):
    connection.request(method, "/again", body)
    print(connection.getresponse().read())

with requests.Session() as session:
    print(session.post(f"{base}/json", json={"a": "é"}, params={"q": "a b"}).text)
    page = session.get(f"{base}/redirect?/page", stream=True)
    print(page.history, page.headers["content-type"], next(page.iter_content(7)))
    print(session.head(f"{base}/page").content)

for get in (requests.get, urllib.request.urlopen):
    try:
        get(f"{base}/silent", timeout=0.1)
    except (requests.Timeout, TimeoutError) as error:
        print(type(error).__name__)
