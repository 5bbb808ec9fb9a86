"""Secrets that their own shape or their surroundings give away, and that gitleaks' rules do not cover."""

from scorekeeper.services.door.secrets.rule import pattern_rule

# One word of a command, unless it is a variable, a placeholder or another option.
_WORD = r"""(?![$%{<*\[-])[^\s"'`$;|&<>()\\]{3,}+"""


def _option(program: str, option: str) -> str:
    """The value of a program's short option."""
    return rf"""\b(?:{program})\b[^\n;|&]{{0,200}}? (?:{option})["']?({_WORD})"""


RULES = [
    pattern_rule("skf_", r"skf_[\w-]{43,}"),
    # gitleaks wants exact lengths. For the commonest vendors, a new format or a clipped token is caught too.
    pattern_rule("sk-", r"\bsk-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}"),
    pattern_rule("k_live_|k_test_|whsec_", r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    pattern_rule("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\b(?:gh[pousr]|github_pat)_\w{20,}"),
    pattern_rule("glpat-|xox|pypi-", r"\b(?:glpat-|xox[abeprs]-|pypi-AgE)[\w-]{10,}"),
    pattern_rule("npm_|hf_", r"\b(?:npm|hf)_[A-Za-z\d]{30,}"),
    pattern_rule("akia|asia", r"\b(?:AKIA|ASIA)[A-Z\d]{16}\b"),
    pattern_rule("aiza", r"\bAIza[\w-]{30,}"),
    pattern_rule("eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    pattern_rule("hooks.slack.com", r"hooks\.slack\.com/services/([\w/]{20,})"),
    # URLs and HTTP headers.
    pattern_rule("://", r"""://[^\s:/@"]{0,100}+:(?![$%{<*\[])([^\s/"']+)@"""),
    pattern_rule("bearer ", r"(?i)\bbearer (?=[\w.~+/-]{0,80}\d)([\w.~+/=-]{12,})"),
    pattern_rule("authorization", r"""(?i)authorization["']?\s?[:=]\s?["']?(?:basic|token|bearer) ([\w.~+/=-]{8,})"""),
    pattern_rule("cookie: ", r"(?i)\bcookie: ([\w.-]{1,100}+=[\w.~+/=%-]{6,}+(?:; [\w.-]{1,100}+=[\w.~+/=%-]++)*+)"),
    # Commands that take a password by a short option.
    pattern_rule("mysql|mariadb", _option(r"(?:mysql|mariadb)(?:dump|admin)?", "-p")),
    pattern_rule("sshpass", rf"""\bsshpass -p ?["']?({_WORD})"""),
    pattern_rule(" login |mongo", _option(r"(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump|restore)", "-p ")),
    pattern_rule("redis-cli", _option("redis-cli", "-a ")),
    pattern_rule("curl", _option("curl", r"""(?:-u|--user)[ =]?["']?[\w.@-]{0,100}+:""")),
    # SQL and .netrc.
    pattern_rule(
        "identified by '|password '", r"""(?:(?i:with password)|IDENTIFIED BY|PASSWORD) '(?![$%{<*\[])([^\s'"]++)'"""
    ),
    pattern_rule("login ", rf"\blogin \S{{1,100}}+\s{{1,20}}+password (?=\S{{0,80}}\d)({_WORD})"),
]
