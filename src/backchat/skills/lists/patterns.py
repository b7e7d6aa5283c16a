"""The ways in which English speaks of lists. "@" stands for the words that name one, and "#" for items."""

import re
from typing import Literal

from backchat.skills.lists.mentions import MARK
from backchat.skills.lists.names import SHOPPING, TO_DO

Verb = Literal["", "add", "remove", "tick", "read", "find", "count", "clear", "create", "delete", "lists"]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("#", "(?P<items>[^@]+?)").replace("@", MARK), re.IGNORECASE)


# A sentence with none of these is not read at all, unless the router sends it.
CLUES = _pattern(
    r"list|shop|add|need|out\b|low on|no more|have no|have any|off\b|remove|delete|mark|buy|bought|got|"
    r"done|did|finished|to do|pick|forget|task|chore|to-?do|grocer"
)
# Lists with these names are other people's, or another skill's.
NOT_OURS = (
    r"play|favou?rites?|wait(?:ing)?|mailing|contacts?|block(?:ed)?|black|call|commands|alarms?|timers?|"
    r"reminders?|notes?"
)

_PUT = r"add|put|include|write(?: down)?|(?:mark|jot|note) down|stick|place|pop|throw|enter|insert"
_TAKE = r"remove|delete|take(?: away| off)?|erase|drop|get rid off?|scratch(?: off)?|nix|cancel|strike"
_TICK = r"(?:cross|tick|check|mark)(?: off| out)|cross|tick"
_WIPE = r"clear(?: out| off)?|empty(?: out)?|wipe(?: out| off)?|blank(?: out)?|reset|nuke|erase"
_ONTO = r"(?:down |back )?(?:to|onto|on to|on|into|in)"
_FROM = r"(?:off of|off from|off on|out of|off|from|on|of|in)"
_ALL = (
    r"(?:everything|all(?: of)?(?: the| my)?(?: (?:item|thing|task|chore|entrie)s)?|"
    r"(?:every|each) (?:item|task|chore|entry)|the (?:items|things|contents))"
)
ANY_CHANGE = rf"{_PUT}|{_TAKE}|{_WIPE}|create|make|update|edit|change|rename|send|sort|share|order\w*|buy"
_CHANGES: list[tuple[Verb, str]] = [
    ("clear", rf"(?:{_WIPE}|{_TAKE}|{_TICK}) {_ALL} (?:that is |that's )?{_FROM} @"),
    ("clear", rf"get {_ALL} off(?: of)? @|(?:I|we)(?:'ve| have)? (?:finished|done|did) {_ALL} on @"),
    ("clear", r"start @ (?:over|afresh|again)|(?:delete|remove) all (?:of )?@"),
    ("clear", rf"(?:{_WIPE}) (?:all of )?@|make (?:sure )?@ (?:is )?(?:\w+ly )?(?:blank|empty|clear)"),
    ("delete", r"(?:delete|remove|cancel|get rid of|scrap|trash|discard|throw (?:away|out)) @"),
    ("create", rf"(?:make|create|start|begin|set up)(?: me)? @(?:,? (?:with|and (?:{_PUT})) #(?: on it)?$)?"),
    ("tick", rf"(?:{_TICK}) #(?: as \w+)? {_FROM} @(?: off)?"),
    ("tick", rf"(?:check|mark) # (?:as \w+ {_FROM}|done {_FROM}|off(?: of| on| from)?) @"),
    ("tick", r"(?:check|mark) # on @ (?:off|as \w+)"),
    ("remove", rf"(?:{_TAKE}) # {_FROM} @(?: off)?"),
    ("remove", rf"(?:{_WIPE}) # (?:off of|off|from) @"),
    ("remove", rf"(?:need|want|get) # (?:to be )?(?:removed|deleted|taken) {_FROM} @"),
    ("remove", r"(?:don't|do not|no longer) want # (?:on|in) @(?: any ?more)?"),
    ("add", rf"(?:{_PUT})(?: on| down)? # {_ONTO} @(?: back)?"),
    ("add", r"update @ with #$"),
    ("add", rf"(?:{_PUT}) {_ONTO} @(?:,? (?:(?:I|we) need )?#)?$"),
    ("add", rf"(?:need|want|get) # (?:to be )?(?:added|put) {_ONTO} @"),
    ("add", r"make sure(?: that)? (?:I|we) have # on @"),
    ("add", r"(?:need|want|make sure(?: that)?) (?!to |everything)#(?: is| are| gets? added)? (?:on|to) @"),
    ("add", rf"^# (?:needs? to|should|has to) (?:be|go)(?: added| put)? {_ONTO} @"),
    ("add", r"^@ (?:should have|needs) #(?: on it| added)?$"),
]
CHANGES = [(verb, _pattern(rf"\b(?:{text})(?P<rest>(?:[,;. ].*)?)$")) for verb, text in _CHANGES]
# A change that names no list, or that comes after the words that did.
_BARE_CHANGES: list[tuple[Verb, str]] = [
    ("tick", r"(?:(?:cross|tick|check|mark) off|cross out) #"),
    ("tick", r"(?:cross|tick|check) # (?:off|out)"),
    ("tick", r"mark # (?:off|(?:as )?(?:done|completed?|bought|finished))"),
    ("tick", r"(?:I|we)(?:'ve| have)?(?: just| already)? (?:got|bought|picked up|done|did|finished) #"),
    ("remove", r"(?:take|scratch) # off(?: it| there)?"),
    ("remove", r"(?:remove|delete|take off|erase|scratch(?: off)?|get rid of) #(?: from it)?"),
    ("remove", r"(?:I|we) (?:don't|do not|no longer) need #(?: any ?more| after all)?"),
    ("remove", r"(?:I need )?# removed"),
    ("add", r"(?:add|include) #(?: (?:to|on) (?:it|there))?"),
    ("add", r"(?:put|stick|pop) # (?:back(?: on)?|on (?:it|there))"),
    ("add", r"(?:put|stick|pop) (?!(?:the|my|your|our|an?) )# on"),  # unlike "put the kettle on"
    ("add", r"(?:I need )?# added"),
]
BARE_CHANGES = [(verb, _pattern(text)) for verb, text in _BARE_CHANGES]
SECOND_CHANGE = _pattern(r",? (?:and|then|and then) (?=(?:add|remove|delete|take off|cross off) )")
REASON = _pattern(r",? (?:too|as well|instead|also)$|(?:,|,? because|,? since) (?:I|we)\b.*")
REPLACE = _pattern(r"(?:replace|swap|change) # (?:with|for|to) (?P<new>[^@]+?)(?: on @)?")
LIST_FIRST = _pattern(r"(?:on|to|for|from|in|update|open|find) @,? (?:and )?(?P<rest>.+)")
MOVE = _pattern(r"move # (?:from|on) @ (?:over )?(?:to|onto) @")
NEW_LIST = _pattern(r"(?:(?:add|open|I need|I want) )?@")
ITEMS_ON_LIST = _pattern(rf"(?:(?:# )?(?:{_ONTO}|{_FROM}|for) )?@")
# The dialogue tries '“milk” on the shopping list' in place of "it". That suits "take it off the list", where
# the first list is dropped, but not "add jam to it".
ITEM_FOR_LIST = _pattern(r"\b(?:on|onto|to|in|from|(?<!cross )(?<!tick )(?<!take )off|of) “.*” on @")
FIRST_OF_TWO = _pattern(r"(?<=”) on @(?= (?:\w+ ){1,2}@)")

USED_UP = _pattern(
    r"(?:(?:I|we)(?:'m|'re|'ve| am| are| have)?(?: just| all| nearly| almost| completely| running| getting)* "
    r"(?:(?:ran |run )?out of|low on|(?:have no|don't have any)(?: more)?)|there(?:'s| is| are) no more) "
    r"#(?: again| left)?"
)
NEEDED = _pattern(
    r"(?:(?:I|we)(?:'ll| will| also)? need(?: to (?:get|buy|pick up))?|"
    r"buy|pick up|get(?: more)?|don't forget(?: the)?) "
    r"#(?: (?:from|at) the (?:store|shops?))?"
)
NOT_FOR_SALE = r"time|luck|town|ideas?|breath|shape|money|cash|work|here|options|patience|the|\w+ \w+ \w+"
ADD_THAT = _pattern(
    r"(?P<before>.+?)[,.]? (?:(?:so|and|but|(?:can|could|will|would) you) )*"
    rf"(?:{_PUT}) (?:it|that|them|some|those)(?: {_ONTO} @)?"
)
IF_MISSING = _pattern(
    r"[,?]? (?:(?:can you |go ahead and )?add (?:it |them )?)?(?:but |and )?(?:if|unless)\b.*|"
    r"[,?]? (?:can you )?add (?:it|them)$"
)
# Words around a change that do not alter it.
HARMLESS_START = _pattern(r"(?:(?:I|we|you|can|maybe|(?:be|make) sure|don't forget|remember|to) )*")
HARMLESS_END = _pattern(
    r"(?:too|as well|also|again|instead|now|for (?:me|us)|(?:if|unless) (?:it|they|I|we|not)\b.*|"
    r"(?:(?:because|cause|as|since) )?(?:I|we)(?:'m|'re| am| are| need| ran| have run)\b.*)?"
)
# After one of these, a change is asked about or dictated, and is not ordered.
NO_ORDER = r"what|if|whether|how|when|remind me|remember that|note"
WHEN = _pattern(r"(?:for |on |by )?(?:today|tonight|tomorrow|(?:this |next )?(?:\w+day|week(?:end)?))")

_ON = (
    r"(?:(?:already|currently|listed|included|still|written|scheduled|down) )*"
    r"(?:on|in|to|among|one of(?: the \w+ on)?)"
)
_HAVE = r"(?:already |still |(?:remember|forget) to )?(?:have|got|put|add|added|include|need|write)"
FINDS = [
    _pattern(rf"(?:if|whether) (?:(?:I|we)(?:'ve| have)? {_HAVE}|there(?:'s| is| are)) # {_ON} @"),
    _pattern(rf"(?:if|whether) # (?:is|are) (?:{_ON} (?:@|it)|listed)"),
    _pattern(rf"^(?:do|did|have) (?:I|we) {_HAVE} # {_ON} @(?: already| yet| today)?$"),
    _pattern(rf"^(?:is|are) (?:there )?# {_ON} @(?: already| yet| right now| today)?$"),
    _pattern(r"(?:^does|^do|if|whether) @ (?:have|has|includes?|contains?) #(?: (?:written )?on it)?$"),
    _pattern(r"^(?:check|search) @ for (?!me|today)#$"),
]
READS = _pattern(
    r"(?:(?:read|show|tell|give|list|say|repeat|recite|check|open|hear|see|display|go (?:over|through)|"
    r"(?:pull|bring) up)(?: (?:me|us|out|back|to me))* )?"
    r"(?:(?:what(?:'s| is| are)?|which|is there|(?:do|have|did) (?:I|we)|else|all|of|the|items|things|tasks|"
    r"everything|anything|left|still|have|got|put(?= on)|on|in) )*"
    r"@(?: (?:to me|out|back|aloud|again|now|today|items|empty))*"
)
HOW_MANY = _pattern(r"how (?:many [\w ]+ (?:on|in)|long is) @")
WHAT_ELSE = _pattern(r"what(?:'s| is)? (?:else(?: is there)?|left)(?: now)?|anything else")
THERE = _pattern(r"(?:(?<=\bon )|(?<=\boff ))there\b")  # in a follow-up, it is the list
WHICH_LISTS = _pattern(r"\b(?:what|which|my|our|available|any|all(?: the)?|many) lists\b")
_SHOPS = r"(?:shopping|store|shops?|supermarket)"
NAMELESS_READS = {
    SHOPPING: _pattern(
        rf"what (?:else )?do (?:I|we) (?:still )?need (?:to buy|.*\b{_SHOPS}(?: for)?)$|"
        r"what groceries do (?:I|we) (?:still )?need(?: to (?:buy|get))?$|"
        r"what (?:am I|are we) (?:supposed to buy|shopping for)$"
    ),
    TO_DO: _pattern(
        r"what (?:else )?(?:(?:do )?(?:I|we) (?:still )?(?:need|have)|have (?:I|we) got|is left) "
        r"to do(?: today)?$|"
        r"(?:what (?:tasks|chores) do (?:I|we) have|do (?:I|we) have any (?:tasks|chores))"
        r"(?: left| to do)?(?: (?:for )?today)?$"
    ),
}
NEW_TASK = _pattern(r"(?:(?:add|create|make) an? (?:new )?|new )(?:task|chore|to[ -]?do)(?: to|[:,])? #")
# The preposition shows which way the item goes, whatever the verb: "tack rice onto the list".
DIRECTED = _pattern(
    r"(?!(?:read|tell|show|say|send|give|get|go|buy|order|email|text|print|hear|listen)\b)"
    r"[a-z]+ # (?:(?P<onto>to|onto|into)|from|off(?: of)?) @"
)
NEED_ANY = _pattern(rf"do (?:I|we) (?:still )?need (?:to (?:buy|get) )?#(?: (?:at|from) the {_SHOPS})?")

# What was taken for an item names none: "add something", "take it off".
NO_ITEM = _pattern(
    r"(?:(?:an?|the|this|that|some|any|new|more|another|other|few|several|(?:couple|bunch|number)(?: of)?|"
    r"one|two|three|four|five|\d+) )*"
    r"(?:it|that|them|this|those|these|(?:some|any|every)thing(?: else)?|"
    r"items?|things?|entry|entries|stuff|tasks?|one|me)"
)
# It shows that the sentence was misread, as in "put in the order for everything on my list".
NOT_AN_ITEM = _pattern(r"(?:in|out|up|to|what|all the|every\w+|each)\b")
UNLESS_THERE = _pattern(r" (?:if|unless) (?:it|they)(?:'s|'re| is| are)(?: not|n't)?(?: already)?$")
# These closed classes of words make a clause or a remark, and no item.
CLAUSE = (
    r"i|you|we|he|she|they|it|me|us|that|this|there|is|are|was|were|am|be|do|does|did|not|no|yes|\w+n't|"
    r"\w+'(?:m|re|ll|ve|d)|(?:it|that|what|let)'s|what|when|where|who|why|how|which|will|would|could|should|"
    r"thanks?|okay|ok|all|nothing|else|so|then|now|again|today|tonight|tomorrow|yesterday|(?:good)?bye|stop|"
    r"seconds?|minutes?|hours?|percent|degrees|louder|quieter"
)
