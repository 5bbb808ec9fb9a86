"""Made-up secrets. They are built from parts, so that no scanner takes this file for a leak."""

import random
import string


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


BEGIN_KEY, END_KEY = "-----BEGIN " + "PRIVATE KEY-----", "-----END " + "PRIVATE KEY-----"
KEY_LINES = [made_up(64 * 25)[at : at + 64] for at in range(0, 64 * 25, 64)]
PRIVATE_KEY = "\n".join([BEGIN_KEY, *KEY_LINES, END_KEY])
PASSWORD = "Hunter" + "42xyz"

TOKENS = {
    "scorekeeper": "skf" + "_" + made_up(43),
    "GitHub": "ghp" + "_" + made_up(36),
    "AWS": "AKIA" + "Q7" * 8,
    "Anthropic": "sk-" + "ant-api03-" + made_up(40),
    "JWT": ".".join(["eyJ" + made_up(30), "eyJ" + made_up(900), made_up(44)]),
    # Only the gitleaks rules know these.
    "DigitalOcean": "dop" + "_v1_" + made_up(64, "0123456789abcdef"),
    "SendGrid": "SG" + "." + made_up(22) + "." + made_up(43),
    "Shopify": "shpat" + "_" + made_up(32, "0123456789abcdef"),
    "Linear": "lin" + "_api_" + made_up(40),
    "Grafana": "glc" + "_" + made_up(20) + "/" + made_up(21),
    "Vault": "hvs" + "." + made_up(95),
}

# Fragments that start, continue or end some rule's match.
PIECES = [
    *"""password token _TOKEN secret api_key --password key "password": "token":[ "secret":{"a": "name":"token",
    "value": "value":"x", ["token", [["cookie"," "--token", <password> </ aws_secret_access_key :// ://a: @ sk- eyJ
    eyJaaaaaaaaa. AKIA xoxb- ghp_ SG. = : := => " ' ` \\ \\\\ \\n \\" \\u005c \\u0041 , . - _ / + & ;
    $ $( ${ { } [ ] ( < > % * ^1. a A A_ a. 1 a1b2c3 123456 é İ 😀 [REDACTED] true""".split(),
    *(" ", "\n", "\t", "\0", "\x1b[0m", " is ", "Bearer ", "Authorization: Basic ", "Cookie: ", "a=b1c2d3; ", "curl "),
    *(" -u ", " -p", "mysql ", "sshpass -p ", "redis-cli ", "docker login ", "login ", "PASSWORD '", "Comment: "),
    *(BEGIN_KEY, END_KEY, KEY_LINES[0], PASSWORD),
    *(token for token in TOKENS.values() if len(token) < 100),
]
