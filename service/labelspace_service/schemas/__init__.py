"""How a space's records appear in replies, apart from how its manifest stores them.

A field that is added to the manifest reaches a reply only once it is added here. Docstrings are
the descriptions in the OpenAPI document.
"""
