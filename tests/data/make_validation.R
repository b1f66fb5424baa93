# Usage: Rscript make_validation.R, in this folder. Scores of fixed risks on the PBC trial by riskRegression, calibration
# by glm, and product-limit curves by survival.
suppressMessages({library(survival); library(riskRegression); library(prodlim)})
people <- read.csv("../../examples/data/pbc_subjects.csv")
people$bilirubin <- subset(read.csv("../../examples/data/pbc_visits.csv"), year == 0)$bilirubin
people$first <- people$bilirubin / (people$bilirubin + 6)
people$second <- people$age / 200

rows <- NULL
for (tied in 0:1) for (competing in 0:1) for (cox in 0:1) {
  d <- transform(people, cause = death + competing * 2 * transplant)
  if (tied) d <- transform(d, years = ceiling(years * 2) / 2, second = floor(age / 5) / 40)
  d <- subset(d, years > 2)
  outcome <- if (cox) Hist(years, cause) ~ age + drug else Hist(years, cause) ~ 1
  score <- function(times, ...) {
    Score(list(matrix(d$first, nrow(d), length(times)), matrix(d$second, nrow(d), length(times))), outcome, d,
          times = times, cause = 1, cens.model = if (cox) "cox" else "km", ...)
  }
  s <- score(8, null.model = FALSE)
  over_time <- subset(score(c(4, 5, 8), null.model = FALSE, se.fit = FALSE, metrics = "brier")$Brier$score,
                      as.integer(model) == 1)$Brier
  g <- prodlim(Hist(years, cause > 0) ~ 1, d, reverse = TRUE)
  fall <- c(1, g$surv)[1 + ifelse(d$years > 8, findInterval(8, g$time), findInterval(d$years, g$time, left.open = TRUE))]
  d <- transform(d, w = (years > 8 | cause > 0) / fall, y = years <= 8 & cause == 1)
  regression <- function(formula) coef(glm(formula, quasibinomial, d, weights = w, control = list(epsilon = 1e-14)))
  rows <- rbind(rows, data.frame(
    tied, competing, cox, auc = s$AUC$score$AUC[1], auc_se = s$AUC$score$se[1], brier = s$Brier$score$Brier[1],
    brier_se = s$Brier$score$se[1], auc_gain = -s$AUC$contrasts$delta.AUC, auc_gain_se = s$AUC$contrasts$se,
    brier_gain = -s$Brier$contrasts$delta.Brier, brier_gain_se = s$Brier$contrasts$se,
    integrated = sum(over_time * c(3, 4, 3)) / 12,
    scaled = if (cox) 0 else score(8, summary = "ipa", se.fit = FALSE)$Brier$score$IPA[2],
    slope = regression(y ~ qlogis(first))[[2]], intercept = regression(y ~ offset(qlogis(first)))[[1]]))
}
write.csv(rows, "validation.csv", row.names = FALSE, quote = FALSE)

# With ties and delayed entry, among those on the drug.
d <- transform(subset(people, drug == 1), years = ceiling(years * 2) / 2, cause = factor(death + 2 * transplant))
d$entry <- (d$id %% 3 == 0) * floor(d$years / 2)
times <- c(1, 4.2, 9)
km <- summary(survfit(Surv(entry, years, cause != 0) ~ 1, d, conf.type = "log-log"), times)
aj <- summary(survfit(Surv(years, cause) ~ 1, d), times)
write.csv(data.frame(time = times, survival = km$surv, lower = km$lower, upper = km$upper,
                     incidence = aj$pstate[, 2], incidence_se = aj$std.err[, 2], at_risk = aj$n.risk[, 1]),
          "product_limit.csv", row.names = FALSE, quote = FALSE)
