"""Pieces from which to build awkward commands, patches, files and speech."""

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
PUNCTUATION = [*"()[]{}<>|&;:,.=*+-!?/\\'\"`$#@_ \t\n", "a", "A", "1", "a ", "é", "\U000f0000"]
CODE_PIECES = [
    *PUNCTUATION,
    *("import ", "import", "from a import ", "from ", "use a::{", "require(", "a,", "a.", "a::", "def abc", "abc:"),
    *("print(", "TODO", "'''", '"""', "f'", "${", "/*", "*/", "//", "</", 'r#"', "=/", "'a://a", '"/abc"', "%pip i\n"),
    *("unittest.", "test.", "enum ", "'django.", "dialect"),
]
CONFIG_PIECES = [
    *PUNCTUATION,
    *("a=", "a={", "features=[", "[dependencies]\n", '"a":', '"a":{', '"a":"1"', "python=", "a.a/", "a\n", "- a\n"),
    *("image:", "FROM ", "RUN ", "pip install a\n", " i ", "=a://a", "<groupId>", "// indirect", '"scorekeeper'),
]
SCRIPT_PIECES = [
    *PUNCTUATION,
    *("a=a+a\n", "a='a'\n", "open(", "a.write(a)\n", "os.system('ls')\n", ".open(a)", "a+", "f'", "{a}", "if ", "not "),
    *("lambda:", "with ", "a,", "exec(", "writeFile('a',", "s/", "s/a/&&/;", "\\/", "cmd:", "'ls'", "\\'"),
]
SPEECH_PIECES = [
    *PUNCTUATION,
    *("Never ", "never push. ", "don't edit ", "only ", "use ", "Redis ", "I'll use Redis. ", "and ", "or ", "it "),
    *("a/b.py ", "`git push` ", "`a` returns ", "run tests ", "before ", "push ", "Shall I push? ", "do that. "),
    *(
        "says ",
        "Never:\n",
        "- a/\n",
        "a\n",
        "---",
        "**",
        "“",
        "’",
        "a_",
        "a.",
        "the ",
        "Error",
        "```\n",
        "a" * 60 + "\n",
    ),
]
REPORT_PIECES = [
    *(
        f"{each} "
        for each in "tests pass all and green pushed i've refunded no errors only changed in it ✓ 12 a.py".split()
    ),
    *(", ", ": ", "; ", ". ", "\n", "`", "(", '"', "a", "1", "/", "-", "A-1", "$1", "| ", "sorry to hear "),
]
OUTPUT_PIECES = [
    *("1 passed", "1 failed\n", "--- FAIL: a\n", "FAILED a.py\n", "ok a 1s\n", "error: ", "[a] ", "\x1b[", "https://"),
    *("\n", " ", "a", "1", ".", "-", "_", "@", "$1", ",", "[", '{"a":'),
]
HISTORY_PIECES = [
    *PUNCTUATION,
    *("```sh\n", "\n```", "```", "bash", "<execute_bash>", "<think>", "<system-reminder>", "[a for ", "(->", '{"a":'),
    *("{\n", "{}", "&a ", "*a", "a: ", "- ", "1:"),
]
