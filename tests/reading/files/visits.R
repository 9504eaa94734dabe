# Writes visits.rds and workspace.rda. Run it in this folder, with the package haven.
visits <- tibble::tibble(
  id = 1:3,
  dose = factor(c("mid", NA, "low"), c("low", "mid", "high"), ordered = TRUE),
  town = c("Br\u00fchl", "Oslo", NA),
  weight = c(71.125, NA, 80),
  smokes = c(TRUE, NA, FALSE),
  day = as.Date(c("2024-02-01", NA, "9999-12-31")),
  time = as.POSIXct(c("2024-02-01 10:30", NA, NA), tz = "UTC"),
  vote = haven::labelled_spss(c(1, 2, 9), c(yes = 1, no = 2, refused = 9), na_values = 9)
)
saveRDS(visits, "visits.rds")
small <- data.frame(a = 1)
fit <- lm(weight ~ id, visits)
save(small, fit, visits, file = "workspace.rda", compress = "xz")
