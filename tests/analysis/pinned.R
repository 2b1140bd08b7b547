# The values that test_against_r.py expects, on the [-1, 1] scale. Run by generated.py.
suppressMessages(library(lmerTest))
paths <- commandArgs(TRUE)
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))

# Krippendorff's alpha by its definition, from the coincidence matrix.
alpha <- function(d, ordinal) {
  counts <- table(d$item, d$y)
  counts <- counts[rowSums(counts) > 1, ]
  per_pair <- counts / (rowSums(counts) - 1)
  pairs <- t(per_pair) %*% counts - diag(colSums(per_pair))
  n <- rowSums(pairs)
  values <- as.numeric(colnames(counts))
  apart <- if (ordinal) function(i, j) sum(n[i:j]) - (n[i] + n[j]) / 2 else function(i, j) values[i] - values[j]
  distance <- outer(seq_along(n), seq_along(n), Vectorize(apart))^2
  1 - (sum(n) - 1) * sum(pairs * distance) / sum(outer(n, n) * distance)
}

welch <- function(d) {
  test <- t.test(d$y[d$item_group == "a"], d$y[d$item_group == "b"])
  list(se = test$stderr, df = unname(test$parameter), t = unname(test$statistic),
       p_value = test$p.value, ci_low = test$conf.int[1], ci_high = test$conf.int[2])
}

mixed <- function(fit, contrast) {
  test <- contest1D(fit, contrast)
  list(difference = test$Estimate, se = test$`Std. Error`, df = test$df, p_value = test$`Pr(>|t|)`)
}

variances <- function(fit) {
  parts <- as.data.frame(VarCorr(fit))
  c(setNames(as.list(round(parts$vcov, 12)), paste0("variance_", tolower(parts$grp))),
    reml_criterion = REMLcrit(fit))
}

pin <- function(d) {
  d$y <- (d$value - 4) / 3
  means <- aggregate(y ~ item + item_group + theme + score, d, mean)
  cells <- aggregate(y ~ item + item_group + rater_group, d, mean)
  plain <- lmer(y ~ item_group + (1 | participant) + (1 | item), d, control = control)
  crossed <- lmer(y ~ 0 + item_group:rater_group + (1 | participant) + (1 | item), d, control = control)
  omnibus <- anova(plain)
  squares <- anova(lm(y ~ item, d))$`Mean Sq`
  n <- table(d$item)
  n0 <- (sum(n) - sum(n^2) / sum(n)) / (length(n) - 1)
  blocked <- lm(y ~ theme + item_group, means[means$item_group != "c", ])
  x <- model.matrix(blocked)
  scaled <- solve(crossprod(x), t(x))["item_groupb", ] * resid(blocked) / sqrt(1 - hatvalues(blocked))
  list(
    none = list(
      items = welch(means), paper = welch(d), mixed = mixed(plain, c(0, -1, 0)),
      model = c(variances(plain), f = omnibus$`F value`, df2 = omnibus$DenDF),
      blocked = list(difference = -unname(coef(blocked)["item_groupb"]), hc2 = sqrt(sum(scaled^2))),
      agreement = list(
        alpha_interval = alpha(d, FALSE), alpha_ordinal = alpha(d, TRUE),
        icc1 = (squares[1] - squares[2]) / (squares[1] + (n0 - 1) * squares[2]),
        spearman_score = cor(round(means$y, 12), means$score, method = "spearman"))),
    equal = list(
      items = welch(aggregate(y ~ item + item_group, cells, mean)),
      mixed = mixed(crossed, rep(c(1, -1, 0), 3) / 3), model = variances(crossed)))
}

cases <- read.csv(paths[1])
pinned <- suppressMessages(lapply(split(cases, cases$case), pin))
jsonlite::write_json(pinned, paths[2], auto_unbox = TRUE, digits = I(10), pretty = TRUE)
