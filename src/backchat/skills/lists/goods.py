"""Words for what people buy and do. A transcript often has no commas, so these part the items."""


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


# These are asked for in the singular, so an item may end with one: "bread milk" is two items.
UNCOUNTED = _words("""
    asparagus aspirin bacon basil beef beer bleach bread broccoli butter cabbage candy cauliflower celery
    cereal charcoal cheddar cheese chicken chocolate cider cilantro cinnamon cocoa cod coffee coke cola
    conditioner coriander corn couscous cream cumin deodorant detergent feta fish floss flour foil fruit
    garlic gin ginger glue granola gum ham honey hummus ibuprofen ice jam jelly juice kale ketchup kleenex
    lamb lemonade lettuce litter lotion margarine marmalade mayo mayonnaise meat milk mince mint mouthwash
    mozzarella mustard oatmeal oil oregano paprika paracetamol parmesan parsley pasta pepper pesto pizza
    popcorn pork quinoa rice rum salad salami salmon salsa salt sauce shampoo shrimp soap soda softener soup
    spaghetti spinach steak stock sugar sunscreen syrup tea tofu toothpaste tuna turkey vinegar vodka water
    whiskey whisky wine yeast yoghurt yogurt zucchini
""")
# These are asked for in the plural. In the singular they describe the next word, as in "banana bread".
COUNTED = _words("""
    almond apple apricot avocado bagel banana bandage battery bean berry biscuit blueberry bun burger candle
    carrot cherry chickpea chip cookie cracker crisp croissant cucumber diaper egg grape herb leek lemon
    lentil lightbulb lime mango match melon muffin mushroom napkin nappy noodle nut oat olive onion orange
    pea peach peanut pear pickle pineapple plum potato pretzel raisin raspberry razor sausage snack spice
    sponge stamp strawberry tampon tissue tomato toothbrush tortilla vegetable vitamin waffle walnut
""")
# Whatever stands before one of these says what kind it is: "chicken soup" and "coffee filters" are one item.
KINDS = _words("""
    bag ball bar bottle box breast broth bulb cake chop cleaner crumb cube cup dip dough dressing fillet
    filter finger flake food ground juice leaf leaves liquid loaf mix nugget pad paper paste pie pod powder
    pudding roll sauce seasoning seed slice soup spray spread stick stock syrup tablet tape thigh towel wash
    wing wipe wrap
""")
# One item each, though the rules would part them.
PAIRS = _words("""
    beef_burger beef_mince bread_flour brussels_sprout butter_bean butter_cookie butter_lettuce
    cheddar_cheese cheese_cracker cheese_pizza chicken_salad chicken_sausage chocolate_biscuit
    chocolate_chip chocolate_cookie chocolate_ice chocolate_milk cider_vinegar cinnamon_bun coffee_bean
    corn_chip corn_flour corn_oil corn_tortilla cream_cheese cream_cracker cream_soda feta_cheese fish_oil
    flour_tortilla fruit_salad fruit_snack garlic_bread garlic_salt ginger_ale ginger_beer ginger_tea
    honey_mustard ice_cream ice_lolly ice_tea kids_toothpaste milk_chocolate mint_tea mozzarella_cheese
    parmesan_cheese pasta_salad pork_sausage rice_cracker rice_flour rice_milk rice_noodle rice_vinegar
    salad_cream salmon_steak soda_bread soda_water sugar_free sugar_snap swiss_cheese tuna_fish tuna_steak
    turkey_bacon turkey_burger wine_vinegar
""")
JOINED_BY_AND = (
    r"mac(?:aroni)? and cheese|half and half|salt and vinegar|fish and chips|sweet and sour|cheese and onion|"
    r"cookies and cream|sour cream and onion|pork and beans|fruit and nut|head and shoulders|"
    r"ben and jerry'?s|arm and hammer|m and m'?s|black and white"
)
# A task opens with one of these, so "wash the car and call Mum" is two tasks.
CHORES = _words("""
    book buy call cancel change check clean clear collect cook do drop email empty feed file fill finish fix
    fold get hoover iron mail make mend mop mow order organize pack paint pay phone pick plan post practice
    print renew repair replace return ring schedule send sort sweep take text tidy vacuum visit walk wash
    water write
""")
