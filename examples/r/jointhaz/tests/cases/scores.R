# Where nobody is censored by the horizon, the scores are plain averages.
known <- subset(patients, status == 2 | years > 6)
seen <- subset(visits, id %in% known$id)
at_risk <- subset(known, years > 2)
risk <- predict(fit, at_risk, seen, landmark = 2, times = 6, type = "risk")$estimate
is_case <- at_risk$years <= 6
scores <- score_predictions(fit, 2, window = 4, subjects = known, visits = seen)
near(scores$estimate[1:2], c(mean(outer(risk[is_case], risk[!is_case], ">")), mean((risk - is_case)^2)), 1e-6)
near(calibration(fit, 2, 6, subjects = known, visits = seen)$regression["slope", "estimate"],
     coef(glm(is_case ~ qlogis(risk), binomial))[2], 1e-4)
curve <- roc_curve(fit, 2, 6, subjects = known, visits = seen)
near(sum(-diff(curve$specificity) * curve$sensitivity[-1]), scores$estimate[1], 1e-8)

aged <- fit_pbc(Surv(years, status == 2) ~ drug + age)
near(compare_predictions(aged, fit, 2, 6)$estimate,
     score_predictions(aged, 2, 6)$estimate - score_predictions(fit, 2, 6)$estimate, 1e-10)
refused(compare_predictions(fit, fit_pbc(people = patients[312:1, ]), 2, 6), "same subjects")
near(score_predictions(fit, 2, 6, folds = 5, seed = 1)$estimate, score_predictions(fit, 2, 6)$estimate, 0.05)

# With so many data the posterior is near the fit, unless a prior says otherwise.
posterior <- sample_posterior(fit, list("gamma[drug]" = prior("normal", 1, 0.01)), draws = 1000, chains = 2, seed = 1)
print(posterior)
near(coef(posterior)["gamma[drug]"], 1, 0.01)
near(summary(posterior)["sigma", c("mean", "sd")], c(coef(fit)["sigma"], sqrt(vcov(fit)["sigma", "sigma"])), 0.002)
stopifnot(identical(as.array(posterior)[, 2, "alpha"], as.matrix(posterior)[501:1000, "alpha"]))
refused(sample_posterior(fit, list(alpah = prior("normal", 0, 1))), "alpah")

plain <- sample_posterior(fit, draws = 1000, chains = 2, seed = 1)
near(leave_one_out(plain)$elpd, -AIC(fit) / 2, 10)
forecast <- function(object) predict(object, patients[2, ], visits, landmark = 2, times = 7)
near(forecast(plain), forecast(fit), 0.02)
stopifnot(identical(forecast(unserialize(serialize(plain, NULL))), forecast(plain)))

pdf(NULL)
layout_before <- par("mfrow", "mar")
plot(fit)
plot(joint_model(Surv(tstart, tstop, status) ~ treat, subjects = cgd, id = "id"))
stopifnot(plot(fit, "prediction", patients[2, ], landmark = 0)$estimate[1] == 1,
          identical(par("mfrow", "mar"), layout_before))
dev.off()

# A whole-number weight is that many copies, in the fit's own data and in new data.
copies <- transform(patients[rep(seq_len(nrow(patients)), patients$stage), ], id = seq_along(id))
weighted <- joint_model(Surv(years, status == 2) ~ age, subjects = patients, weights = stage)
copied <- joint_model(Surv(years, status == 2) ~ age, subjects = copies)
near(c(nobs(weighted), BIC(weighted)), c(nobs(copied), BIC(copied)), 1e-6)
get_scores <- function(object, ...) score_predictions(object, 2, 6, ...)[c("at_risk", "cases", "estimate", "se")]
near(get_scores(weighted), get_scores(copied), 1e-6)
near(get_scores(weighted, subjects = subset(patients, age > 50)),
     get_scores(copied, subjects = subset(copies, age > 50)), 1e-6)
get_accuracy <- function(object) {
  leave_one_out(sample_posterior(object, draws = 2000, chains = 2, seed = 1))[c("elpd", "effective_parameters")]
}
near(get_accuracy(weighted), get_accuracy(copied), 0.3)

# Under robust errors they are sampling weights, whose scale does not matter.
near(get_scores(update(weighted, robust = TRUE))$se,
     get_scores(update(weighted, robust = TRUE, weights = stage / 7))$se, 1e-6)
