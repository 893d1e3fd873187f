from meterhound.search.start import start_search


def run(request):
    start_search(request, experiment="toy_experiment")
