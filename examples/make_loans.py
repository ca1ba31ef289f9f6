"""Writes the example tables beside this script: made-up loans, with numbers, dates, categories and missing values."""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

PURPOSE_RISKS = {"car": -0.6, "home": -1.2, "study": 0.0, "business": 1.0, "travel": 1.6}
REGIONS = ["north", "east", "south", "west"]


def loan(draw: random.Random) -> dict[str, object]:
    """One loan. Its outcome depends on neither the date nor the region."""
    income = round(draw.lognormvariate(10.6, 0.45), -2)
    amount = round(draw.lognormvariate(9.3, 0.6), -2)
    years_employed = round(draw.expovariate(1 / 6), 1)
    late_payments = int(draw.expovariate(0.9))
    purpose = draw.choice(list(PURPOSE_RISKS))
    owns_home = draw.random() < 0.4
    risk = 2.4 * math.log(3.5 * amount / income) + PURPOSE_RISKS[purpose] + late_payments - 0.8
    risk += 2.0 * (years_employed < 2 and not owns_home) - owns_home
    return {
        "opened": date(2023, 1, 1) + timedelta(days=draw.randrange(730)),
        "region": draw.choice(REGIONS),
        "purpose": purpose,
        "amount": int(amount),
        "income": int(income) if draw.random() > 0.05 else "",
        "years_employed": years_employed,
        "late_payments": late_payments,
        "owns_home": str(owns_home).lower(),
        "outcome": "defaulted" if risk + draw.gauss(0, 0.7) > 0.5 else "repaid",
    }


def write(name: str, rows: list[dict[str, object]]) -> None:
    """Writes rows as CSV beside this script."""
    with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    """Writes loans to learn from, and others with an id to score or predict."""
    draw = random.Random(0)
    write("loans.csv", [loan(draw) for _ in range(1000)])
    write("new-loans.csv", [{"id": f"{number:05}", **loan(draw)} for number in range(1, 201)])


if __name__ == "__main__":
    main()
