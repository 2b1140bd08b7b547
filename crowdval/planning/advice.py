"""A plan in words."""

from crowdval.planning.plan import Plan


def assumptions(plan: Plan) -> str:
    """Say what the forecast takes for granted."""
    source = plan.pilot.source if plan.pilot else "Assumed, until --pilot gives your own"
    text = f"{source}, {plan.assumed}. {plan.recruiting.describe(plan.minutes)}"
    if plan.claims:
        text += " Power is for one test at 5%. The report also adjusts comparisons for their number"
        text += ", which costs most within themes." if "theme" in plan.claims else "."
    if plan.paper:
        text += " The paper's design has no quotas, gives random items and drops surplus ratings."
    return text


def advice(plan: Plan) -> str:
    """Say what the suggested design achieves, and at what cost in precision."""
    now, then = plan.current, plan.suggested
    if then is None:
        return "Add --power or --budget to solve for the number of items and ratings."
    text = "The suggested design is the best that the budget pays for."
    if plan.claim and plan.target_power:
        goal = f"{plan.target_power:.0%} power to show that {plan.claims[plan.claim]}"
        text = f"The suggested design is the cheapest found with {goal}."
        if not plan.reached:
            within = " within the budget" if plan.budget else ""
            text = f"No design{within} has {goal}; the suggested one comes closest."
            if (then.participants, then.items) == (now.participants, now.items):
                text = f"No design{within} has {goal}, and none does much better than this study."
    elif plan.claim and then.power[plan.claim] < 0.5:
        text += f" Even so, it is unlikely to show that {plan.claims[plan.claim]}."
    if changed := [(name, n) for name, n in then.items.items() if n != now.items[name]]:
        sizes = ", ".join(f"{n / plan.themes:.3g} {name}" for name, n in changed)
        where = " a theme" if plan.themes > 1 else ""
        text += f" It has {sizes} items{where}; see `crowdval build-items`."
    if then.item_rmse > 1.1 * now.item_rmse:
        text += " Its single items are less precise than this study's."
    return text


def changed_settings(plan: Plan) -> list[str]:
    """Give the lines of ``study.toml`` that follow from the plan."""
    lines = []
    if plan.suggested:
        lines.append(
            f"ratings_per_group = {plan.suggested.ratings_per_group}  # for the suggested design"
        )
    if plan.pilot and plan.pilot.minutes:
        lines.append(
            f"minutes = {plan.minutes}  # in the recruiter's table; from the pilot's median time"
        )
    return lines
