"""A network's drawing, laid out once as plain shapes for both SVG and matplotlib.

`selection` picks the links that fit, `layout` places the nodes, and `scene` makes the shapes.
"""
