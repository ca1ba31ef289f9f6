"""Writes subscriptions.csv beside this script: made-up customers, and how many days each has stayed so far."""

import math
import random

from make_loans import write

PLAN_RISKS = {"monthly": 0.7, "yearly": -0.6, "family": -0.2}
REGIONS = ["north", "east", "south", "west"]
DAYS_ON_SALE = 1095


def subscription(draw: random.Random) -> dict[str, object]:
    """One customer, who may still be subscribed today. The region has no effect."""
    plan = draw.choice(list(PLAN_RISKS))
    age = draw.randrange(18, 75)
    first_week_visits = int(draw.expovariate(1 / 5))
    had_discount = draw.random() < 0.3
    risk = PLAN_RISKS[plan] - 0.025 * (age - 45) - 0.9 * math.log1p(first_week_visits) + 0.7 * had_discount + 1.3
    stay = draw.weibullvariate(650 * math.exp(-risk / 1.2), 1.2)
    days_since_joining = draw.uniform(30, DAYS_ON_SALE)
    return {
        "plan": plan,
        "region": draw.choice(REGIONS),
        "age": age if draw.random() > 0.05 else "",
        "first_week_visits": first_week_visits,
        "had_discount": str(had_discount).lower(),
        "days": math.ceil(min(stay, days_since_joining)),
        "cancelled": "yes" if stay <= days_since_joining else "no",
    }


def main() -> None:
    """Writes the table."""
    draw = random.Random(0)
    write("subscriptions.csv", [subscription(draw) for _ in range(600)])


if __name__ == "__main__":
    main()
