"""The words that mean the same of a flipped image, once left and right are exchanged.

Before adding a word, think of every sense that it has. These are missing on purpose:

- words for a fixed side: port, east, clockwise, driver, lane;
- words that count from the left: first, next, before, end, row, column, order, arrange;
- things that are read: letter, number, map, page, score;
- things that custom or a thread ties to one side: traffic, screw, key, pedal, heart, hot, must, would.

`phrases.py` admits some of them in set phrases, such as "next to".
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _with_s(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return f"{word}es"
    if word.endswith("y") and word[-2] not in "aeou":
        return f"{word[:-1]}ies"
    return f"{word}s"


def _nouns(text: str) -> frozenset[str]:
    return frozenset(form for noun in text.split() for form in (noun, _with_s(noun)))


def _verbs(text: str) -> frozenset[str]:
    """Return the regular forms of each verb."""
    forms: set[str] = set()
    for verb in text.split():
        stem = verb.removesuffix("e")
        forms |= {verb, _with_s(verb), f"{stem}ing", f"{stem}ed"}
    return frozenset(forms)


GRAMMAR = _words("""
    a all also am an and another any anyone anything are as at based be been being both but by did do does
    each either else every for from had has have he her here him his how i if in into is it its itself just many me
    more most much multiple my myself neither no nor not of on only onto or other others our own please relative
    relation relationship respect several she so some someone something than that the their them there these they
    this those to together total us very was we were what when where whether which while who whose with without
    you your yourself about almost approximately basically completely currently directly entirely exactly fewer
    fully immediately least less likely mainly mostly partially partly roughly slightly still comparison
""")

DIRECTIONS = _words("""
    left right leftmost rightmost leftward leftwards rightward rightwards
    above below over under underneath beneath atop up down upward upwards downward downwards upper lower top bottom
    topmost uppermost lowermost overhead front back rear behind ahead forward forwards straight toward towards away
    foreground background middle center centre central near nearer nearest nearby far farther farthest further furthest
    close closer closest beside between among adjacent opposite against around inside outside within out through apart
    parallel perpendicular horizontal horizontally vertical vertically
""")

COLOURS = _words("""
    black white grey gray red green blue yellow orange purple violet pink brown beige tan cyan magenta teal turquoise
    navy maroon cream gold golden silver
""")

QUALITIES = COLOURS | _words("""
    blond blonde colorful colourful colored coloured dark darker darkest light
    lighter lightest bright brighter brightest pale striped spotted checked checkered plaid floral plain transparent
    big bigger biggest large larger largest small smaller smallest little tiny huge medium tall taller tallest short
    shorter shortest long longer longest wide wider widest narrow narrower narrowest thick thicker thickest thin thinner
    thinnest high higher highest low lowest deep deeper deepest shallow heavy heavier heaviest equal same similar
    different alike round circular square rectangular triangular oval spherical cylindrical flat curved
    wood wooden metal metallic steel iron plastic rubber leather stone brick concrete marble ceramic fabric cloth
    cardboard wicker shiny matte empty full open closed shut visible present hidden upright stationary wet dry clean
    dirty broken young old elderly adult male female single double whole entire main physical spatial electric
    indoor indoors outdoor outdoors electronic solid curly shaped
""")

ACTIONS = _verbs("""
    align appear approach assume attach block capture carry catch climb combine compare consider contain cook
    count cover cross crouch depict describe determine dress drink eat enclose enter estimate face fall fill find fit
    float fly gaze hang hold imagine jump kick kneel land lean lift locate look measure mount move navigate observe
    obscure occlude orient overlap park perform pick picture place play point position provide pull push raise reach
    remain rest ride roll seat shift show situate skate ski sleep slide smile stack stand stay suppose surf surround
    swim take talk throw touch travel use view visualize wait walk want watch wave wear
""") | _words("""
    carried fitting given go goes going held hung lie lies lying laying made run runs running see seeing
    seen sees shown sit sits sitting squatting stood stop stopped swimming taken worn
""")

# What a question is about, as against a thing in the scene.
NOTIONS = _nouns("""
    image picture photo photograph video clip scene camera lens viewer viewpoint perspective observer photographer
    object item thing kind type category pair group part half side corner surface area space direction way location
    orientation distance depth height width length size dimension volume shape color colour material action destination
    meter metre centimeter centimetre millimeter millimetre kilometer kilometre inch world
""") | _words("halves cm mm km ft")

_PEOPLE = _nouns("""
    person man woman child boy girl baby kid lady guy gentleman player rider cyclist skier surfer skateboarder
    snowboarder motorcyclist pedestrian worker chef officer soldier athlete robot head hair eye ear nose mouth neck
    shoulder arm elbow hand finger thumb wrist leg knee foot body tail paw wing beak horn gripper
    hat cap helmet shirt sweater hoodie jacket coat suit vest dress skirt uniform apron scarf tie glove sock shoe boot
    sneaker slipper sandal belt necklace bracelet ring bag handbag backpack purse wallet suitcase umbrella
""") | _words(
    "people men women children gentlemen feet clothes clothing jeans pants trousers shorts sunglasses luggage"
)

_NATURE = _nouns("""
    animal pet cat kitten dog puppy horse pony donkey cow bull goat pig deer rabbit squirrel mouse fox bear lion tiger
    elephant giraffe zebra camel monkey panda bird duck goose swan chicken pigeon seagull parrot owl eagle penguin fish
    dolphin whale turtle frog snake bee butterfly insect spider tree palm bush hedge plant flower rose leaf branch trunk
    log grass lawn field forest garden hill mountain cliff rock sand beach river lake pond sea ocean water island snow
    sky cloud sun moon ground shadow fire
""") | _words("sheep cattle mice geese leaves potted")

_FOOD = _nouns("""
    food fruit apple banana pear peach lemon lime grape cherry strawberry melon watermelon pineapple vegetable carrot
    broccoli tomato potato onion pepper cucumber lettuce mushroom pumpkin salad soup rice pasta bread toast sandwich
    burger pizza sausage meat egg cheese cake cupcake cookie biscuit donut doughnut dessert candy chocolate nut slice
    coffee tea milk juice wine beer soda sauce salt cup mug glass bottle jar jug pitcher bowl plate dish saucer tray pot
    pan kettle teapot lid fork knife spoon spatula chopstick napkin utensil teacup goblet straw
""") | _words("tomatoes potatoes knives")

_INDOORS = _nouns("""
    room kitchen bedroom bathroom office hall hallway corridor garage balcony wall floor ceiling door doorway doorframe
    entrance window windowsill curtain blind stair staircase step railing pillar beam fireplace radiator heater vent
    furniture table desk counter countertop chair armchair stool bench sofa couch ottoman bed crib mattress headboard
    nightstand dresser drawer wardrobe closet cupboard cabinet shelf bookshelf bookcase rack hook hanger handle pillow
    cushion blanket quilt towel rug carpet mat lamp chandelier candle bulb fan mirror painting poster frame clock vase
    statue sculpture sink basin faucet tap toilet bathtub tub shower soap toothbrush brush comb tissue dispenser stove
    oven microwave toaster blender fridge refrigerator freezer dishwasher washer dryer machine appliance device
    television tv monitor screen computer laptop tablet keyboard printer projector speaker headphone microphone phone
    telephone cellphone remote controller charger cable cord wire outlet socket switch board whiteboard blackboard book
    notebook magazine newspaper paper envelope folder card pen pencil crayon eraser stapler tape box carton crate basket
    bucket bin trash garbage dustbin container case barrel broom mop vacuum ladder hammer tool rope toy doll teddy
    balloon coin piano guitar violin drum extinguisher tile power strip
    hood cooktop desktop scanner flowerpot holder divider tube tank decoration ornament trophy light stone stick mural
    package
""") | _words("shelves bookshelves scissors cans dining living washing cutting recycling laundry bedside")

_OUTDOORS = _nouns("""
    building house tower church castle barn shed tent roof chimney bridge tunnel fence gate road street path sidewalk
    pavement crosswalk curb track pole post streetlight lamppost hydrant mailbox sign billboard flag banner barrier
    fountain pool dock station shop store vehicle car taxi van truck lorry trailer bus tram train tractor ambulance
    motorcycle motorbike scooter bicycle bike cart trolley stroller wheelchair wheel tire tyre boat ship sailboat
    suv minivan pickup sedan carriage tricycle crane engine rocket yacht ferry pier rail
    canoe kayak plane airplane aeroplane aircraft jet helicopter drone kite frisbee ball football baseball basketball
    bat racket net goal skateboard surfboard snowboard ski
    cube sphere cylinder cone pyramid prism torus block bar circle triangle rectangle star dot disc disk
""") | _words("tennis soccer")

THINGS = _PEOPLE | _NATURE | _FOOD | _INDOORS | _OUTDOORS
CONTENT = DIRECTIONS | QUALITIES | ACTIONS | THINGS
VOCABULARY = CONTENT | GRAMMAR | NOTIONS

# These are known only in a sentence that has no others.
INSTRUCTIONS = _words("""
    a an and answer as best briefly choice choices choose correct directly following from given in just letter number
    one only option options or phrase please question reply respond select single the to true false use using with
    word yes no your
""")
