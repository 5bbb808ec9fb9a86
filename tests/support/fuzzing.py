"""Pieces from which to build awkward commands and patches."""

SHELL_PIECES = [
    *(
        "git commit push checkout rm mv cp sed tee cat echo printf cd find xargs bash sh eval python node npm "
        "pip uv sudo env docker run for in do done if then fi"
    ).split(),
    *(
        "-c -e -i -rf -m -C -t -- - -exec -delete {} + install add apply_patch patch perl awk tar ls timeout "
        "yarn workspace cargo --features chmod"
    ).split(),
    *(
        "| && || ; & ( ) { } > >> < <<< 2>&1 $( ` $X ${X} X=a \" ' \\ * ~ .. / a.py dir/ {a,b} s/a/b/ EOF <( >"
        "( $(( # %s é"
    ).split(),
    "\n",
    "<<EOF\n",
    "<<'EOF'\n",
    "\nEOF\n",
    "''",
    '""',
    "\0",
    '\'open("a","w").write("x")\'',
    "'import os; os.remove()'",
]
PATCH_PIECES = [
    "*** Begin Patch",
    "*** End Patch",
    "*** Add File: a.py",
    "*** Update File: b.py",
    "*** Delete File: c.py",
    "*** Move to: ../d.py",
    "*** Update File: ",
    "@@",
    "@@ def f():",
    "+import pymongo",
    "-import pymongo",
    " x = 1",
    "+",
    "-",
    "",
    "--- a/a.py",
    "+++ b/a.py",
    "+++ /dev/null",
]
