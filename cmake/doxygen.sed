# The headers' comments are plain prose. This makes them what Doxygen expects.

# Notes on fields and enumerators, after them or above them.
s,^( +[^ */].*[^ ] +)/\* ,\1/**< ,
s,^( +)/\* ,\1/** ,
