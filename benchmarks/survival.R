# ranger's part of survival.py. It takes FOLDER TREES THREADS SEED, and prints the seconds of the fit and of the
# prediction, the bytes that the fit added, and the held-out risks.

library(ranger)
arguments <- commandArgs(trailingOnly = TRUE)
trees <- as.integer(arguments[2])
threads <- as.integer(arguments[3])
seed <- as.integer(arguments[4])

# A file holds its numbers of rows and of columns, and then the columns. The last two are the event and the time.
read_part <- function(part) {
  path <- file.path(arguments[1], paste0(part, ".bin"))
  numbers <- readBin(path, "double", file.size(path) / 8)
  width <- numbers[2]
  cells <- matrix(numbers[-(1:2)], ncol = width, dimnames = list(NULL, paste0("x", 1:width)))
  list(x = cells[, 1:(width - 2)], y = survival::Surv(cells[, width], cells[, width - 1]))
}

bytes <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  1024 * as.numeric(gsub("[^0-9]", "", line))
}

# The other libraries work out no out-of-bag error either.
grow <- function(x, y, trees) {
  ranger(x = x, y = y, num.trees = trees, num.threads = threads, seed = seed, oob.error = FALSE, verbose = FALSE)
}

train <- read_part("train")
test <- read_part("test")
invisible(predict(grow(train$x[1:200, ], train$y[1:200], 2), test$x[1:200, ]))
invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- bytes("VmRSS")
fit <- system.time(model <- grow(train$x, train$y, trees))[["elapsed"]]
memory <- bytes("VmHWM") - before
prediction <- system.time(hazards <- predict(model, test$x, num.threads = threads, verbose = FALSE)$chf)
# The other libraries' risk is the hazard summed over the event times alone.
risks <- rowSums(hazards[, model$unique.death.times %in% train$y[train$y[, "status"] == 1, "time"]])
cat(format(c(fit, prediction[["elapsed"]], memory, risks), digits = 17))
