print(fit)
summary(fit)
near(AIC(fit), 2 * 1919.2131 + 2 * 10, 1e-3)
near(BIC(fit), 2 * 1919.2131 + log(312) * 10, 1e-3)
near(confint(fit, "alpha"), confint.default(fit, "alpha"), 1e-10)
near(confint(fit, "alpha", method = "profile"), confint(fit, "alpha"), 0.02)

larger <- fit_pbc(Surv(years, status == 2) ~ drug * sex + factor(stage), log(bili) ~ ns(year, 2) * drug + (year | id))
near(anova(larger, fit)$Chisq[2], 2 * (logLik(larger) - logLik(fit)), 1e-8)
stages <- sprintf("gamma[factor(stage)%d]", 2:4)
near(anova(larger)["gamma[factor(stage)]", "Chisq"],
     coef(larger)[stages] %*% solve(vcov(larger)[stages, stages], coef(larger)[stages]), 1e-8)
stopifnot("GLOBAL" %in% rownames(proportional_hazards_test(fit)))

# Residuals are in the order of the data.
own <- ranef(fit, condVar = TRUE)
b <- own[as.character(visits$id), ]
near(residuals(fit, "response"),
     log(visits$bili) - coef(fit)["beta[intercept]"] - b[, 1] - (coef(fit)["beta[year]"] + b[, 2]) * visits$year, 1e-10)
near(residuals(fit) + residuals(fit, "cox_snell"), patients$status == 2, 1e-8)
stopifnot(identical(dim(attr(own, "postVar")), c(2L, 2L, 312L)))

# The manual's patient. What came after the landmark is not used.
patient <- data.frame(id = "A", drug = 1, sex = "f", stage = 3)
so_far <- data.frame(id = "A", year = 0:2, bili = exp(c(0.5, 0.9, 1.4)))
survival <- predict(fit, patient, so_far, times = c(3, 7))
near(unlist(survival[2, c("estimate", "lower")]), c(0.44, 0.36), 0.005)
stopifnot(identical(predict(fit, patient, rbind(so_far, list("A", 2.5, 30)), times = c(3, 7), landmark = 2), survival))
near(predict(fit, patient, so_far, times = 7, type = "risk")$estimate, 1 - survival$estimate[2], 1e-6)
near(predict(fit, patient, so_far, times = 3, type = "marker")$estimate, 1.48, 0.005)
each_own <- predict(fit, patients[1:3, ], visits, window = 1:2)
near(each_own[5:6, ], predict(fit, patients[3, ], visits, times = max(visits$year[visits$id == 3]) + 1:2), 1e-12)
everyone <- predict(larger, landmark = 5, times = 8)
stopifnot(identical(everyone$id, patients$id[patients$years > 5]))
near(predict(larger, patients[2, ], visits, landmark = 5, times = 8)$estimate, everyone$estimate[everyone$id == 2],
     1e-12)

# A simulated study gives back the estimates that it was drawn from.
study <- simulate(fit, seed = 1)[[1]]
again <- fit_pbc(Surv(.time, .status) ~ drug, `log(bili)` ~ year + (year | id), people = study$subjects,
                 seen = study$visits)
near((coef(again) - coef(fit)) / sqrt(diag(vcov(again))), numeric(10), 4)
stopifnot(identical(simulate(larger, 2, seed = 3), simulate(larger, 2, seed = 3)))

# A fit survives saveRDS.
file <- tempfile()
for (one in list(larger, fit_pbc(baseline = "penalised_spline", robust = TRUE))) {
  saveRDS(one, file)
  restored <- readRDS(file)
  stopifnot(identical(summary(restored)$coefficients, summary(one)$coefficients),
            identical(predict(restored, patient, so_far, times = 7), predict(one, patient, so_far, times = 7)),
            identical(simulate(restored, seed = 1), simulate(one, seed = 1)))
  near(residuals(restored), residuals(one), 1e-6)
}
