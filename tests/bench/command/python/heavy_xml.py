"""Builds, writes, parses and searches an XML document of 40,000 orders."""

from xml.etree import ElementTree

root = ElementTree.Element("orders")
for n in range(40_000):
    order = ElementTree.SubElement(root, "order", id=str(n), state=("open", "paid")[n % 2])
    ElementTree.SubElement(order, "customer").text = f"Smith & Sons {n % 500}"
    ElementTree.SubElement(order, "total").text = str(n % 997)
text = ElementTree.tostring(root)
paid = ElementTree.fromstring(text).findall("order[@state='paid']/total")
print(len(text), sum(int(total.text or 0) for total in paid))
